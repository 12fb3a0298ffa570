// A copy between layouts that run along different dimensions. A group reads a tile along Y, as the input lies,
// and writes it along X, as the output does. In each Indexer, operand 0 is the output and 1 the input.
import lib.index;
import lib.memory;

struct Args {
  Memory<Element> output;
  Memory<Element> input;
  uint sizeX;
  uint sizeY;
  Divisor tilesX;
  Divisor tilesY;
  Indexer<RankX, 2> x;
  Indexer<RankY, 2> y;
  Indexer<RankBatch, 2> batch;
}

// The extra column spreads a column over the memory banks.
groupshared Element.Value tile[TileX][TileY + 1];

void kernel(uint group, uint lane) {
  var rest = group;
  let firstX = args.tilesX.split(rest) * TileX;
  let firstY = args.tilesY.split(rest) * TileY;
  let base = args.batch.offsets(rest);
  static const uint Steps = TileX * TileY / GroupSize;

  // Past an edge, the last element is read again: loads without a branch all start at once.
  let input = args.input.from(base[1] + args.y.offsets(min(firstY + lane % TileY, args.sizeY - 1))[1]);
  Element.Value values[Steps];
  [ForceUnroll]
  for (uint i = 0; i < Steps; i++) {
    let x = firstX + lane / TileY + i * (GroupSize / TileY);
    values[i] = input.load(args.x.offsets(min(x, args.sizeX - 1))[1]);
  }
  [ForceUnroll]
  for (uint i = 0; i < Steps; i++) tile[lane / TileY + i * (GroupSize / TileY)][lane % TileY] = values[i];
  GroupMemoryBarrierWithGroupSync();

  if (firstX + lane % TileX >= args.sizeX) return;
  let output = args.output.from(base[0] + args.x.offsets(firstX + lane % TileX)[0]);
  [ForceUnroll]
  for (uint i = 0; i < Steps; i++) {
    let y = lane / TileX + i * (GroupSize / TileX);
    if (firstY + y < args.sizeY) output.store(args.y.offsets(firstY + y)[0], tile[lane % TileX][y]);
  }
}
