// Bytes of two nibbles, the first in the high one, into the layout of Int4Tiles in plain.slang. A thread writes a word.
import lib.index;
import lib.memory;

static const uint Depth = given::Depth;

struct Args {
  Output<I32> tiles;
  Input<U8> pairs;
  uint count;
  Divisor tilesPerRow;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  var rows = index / (32 * Depth);
  let first = (args.tilesPerRow.split(rows) * Depth + index % Depth) * 16 + index / Depth % 4;
  let row = args.pairs.from((rows * 8 + index / (4 * Depth) % 8) * args.tilesPerRow.value * 16 * Depth);
  uint word = 0;
  [ForceUnroll]
  for (uint j = 0; j < 4; j++) {
    let pair = uint(row.load(first + 4 * j));
    word |= (pair >> 4 | (pair & 15) << 16) << (4 * j);
  }
  args.tiles.store(index, int(word));
}
