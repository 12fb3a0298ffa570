// A copy between layouts that run along different dimensions. A group reads a tile in packs along Y, where the input
// is dense, and writes it element by element along X, as the output lies: neighbouring lanes' stores merge, whatever
// their alignment. In each Indexer, operand 0 is the output and 1 the input.
import lib.index;
import lib.memory;

typealias Element = given::Element;  // an unsigned integer
static const uint TileX = given::TileX;
static const uint TileY = given::TileY;
static const uint RankX = given::RankX;
static const uint RankY = given::RankY;
static const uint RankBatch = given::RankBatch;
static const bool Aligned = given::Aligned;  // every pack of the input is

struct Args {
  Output<Element> output;
  Input<Element> input;
  uint sizeX;
  uint sizeY;
  Divisor tilesX;
  Divisor tilesY;
  Indexer<RankX, 2> x;
  Indexer<RankY, 2> y;
  Indexer<RankBatch, 2> batch;
}

static const uint PackSize = 16 / Element.size, PacksPerRow = TileY / PackSize;
static const uint Loads = (TileX * PacksPerRow + GroupSize - 1) / GroupSize;
// A lane writes this many neighbours along Y.
static const uint Run = TileX * TileY / GroupSize;

// The extra word spreads a column over the memory banks.
groupshared uint tile[TileX][4 * PacksPerRow + 1];

uint64_t bitsAt(uint x, uint firstY, uint i) {
  let word = firstY * Element.size / 4 + i * Element.size / 4;
  let pack = Pack<Element>(uint4(tile[x][word], Element.size == 8 ? tile[x][word + 1] : 0, 0, 0));
  return pack.bits(Element.size < 4 ? i % (4 / Element.size) : 0);
}

void kernel(uint group, uint lane) {
  var rest = group;
  let firstX = args.tilesX.split(rest) * TileX;
  let firstY = args.tilesY.split(rest) * TileY;
  let base = args.batch.offsets(rest);

  // Past an edge, something else is read again: loads without a branch all start at once.
  let packY = firstY + lane % PacksPerRow * PackSize;
  let input = args.input.from(base[1] + (packY < args.sizeY ? packY : firstY));
  Pack<Element> packs[Loads];
  [ForceUnroll]
  for (uint i = 0; i < Loads; i++) {
    let x = firstX + lane / PacksPerRow + i * (GroupSize / PacksPerRow);
    let start = args.x.offsets(min(x, args.sizeX - 1))[1];
    packs[i] = Aligned ? input.loadPack<PackSize>(start) : input.loadUnaligned<PackSize>(start);
  }
  [ForceUnroll]
  for (uint i = 0; i < Loads; i++) {
    let x = lane / PacksPerRow + i * (GroupSize / PacksPerRow);
    [ForceUnroll]
    for (uint word = 0; word < 4; word++) {
      if (TileX * PacksPerRow >= GroupSize || x < TileX) tile[x][lane % PacksPerRow * 4 + word] = packs[i].words[word];
    }
  }
  GroupMemoryBarrierWithGroupSync();

  let x = lane % TileX;
  let y = lane / TileX * Run;
  if (firstX + x >= args.sizeX) return;
  let output = args.output.from(base[0] + args.x.offsets(firstX + x)[0]);
  if (firstY + y + Run <= args.sizeY) {
    [ForceUnroll]
    for (uint i = 0; i < Run; i++) output.storeBits(args.y.offsets(firstY + y + i)[0], bitsAt(x, y, i));
    return;
  }
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    if (firstY + y + i < args.sizeY) output.storeBits(args.y.offsets(firstY + y + i)[0], bitsAt(x, y, i));
  }
}
