// Sorts short dense rows with a bitonic network, as many as fill a tile in shared memory, and keeps the chosen elements
// of each. An element becomes a key and its position, so that no two are equal and the sort is stable.
#include "ops/sort/keys.slang"

static const uint Tile = given::Tile;

struct Args {
  Output<Bits> values;
  Output<I64> indices;
  Input<Bits> input;
  Order order;
  Choice choice;
  uint rows;
  uint columns;
  uint spanShift;  // a row has 2^spanShift slots. Those past its end sort last.
}

groupshared Key keys[Tile];
groupshared uint positions[Tile];

void putInOrder(uint low, uint high) {
  let lowKey = keys[low];
  let highKey = keys[high];
  let lowPosition = positions[low];
  let highPosition = positions[high];
  if (lowKey < highKey || (lowKey == highKey && lowPosition < highPosition)) return;
  keys[low] = highKey;
  keys[high] = lowKey;
  positions[low] = highPosition;
  positions[high] = lowPosition;
}

// In the ascending row that starts at slot `first`, the elements before any NaN.
uint countNumbers(uint first) {
  var high = args.columns;
  if (!Floating || keys[first + high - 1] != LastKey) return high;
  uint low = 0;
  while (low < high) {
    let middle = (low + high) / 2;
    if (keys[first + middle] == LastKey) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

void kernel(uint group, uint lane) {
  let span = 1u << args.spanShift;
  let firstRow = group * (Tile >> args.spanShift);
  for (var slot = lane; slot < Tile; slot += GroupSize) {
    let row = firstRow + (slot >> args.spanShift);
    let position = slot & (span - 1);
    var key = LastKey;
    if (row < args.rows && position < args.columns) key = args.order.keyAt(args.input, row * args.columns + position);
    keys[slot] = key;
    positions[slot] = position;
  }
  GroupMemoryBarrierWithGroupSync();

  for (uint size = 2; size <= span; size *= 2) {
    for (var gap = size / 2; gap > 0; gap /= 2) {
      [ForceUnroll]
      for (uint i = 0; i < Tile / 2 / GroupSize; i++) {
        let pair = i * GroupSize + lane;
        let low = 2 * pair - (pair & (gap - 1));
        // A stage begins by comparing each block with its own mirror image, so that every block ascends.
        putInOrder(low, low ^ (2 * gap == size ? size - 1 : gap));
      }
      GroupMemoryBarrierWithGroupSync();
    }
  }

  let wanted = args.choice.kind == Choice.UpToRank ? args.choice.rank + 1 : 1;
  for (var slot = lane; slot < Tile; slot += GroupSize) {
    let row = firstRow + (slot >> args.spanShift);
    let place = slot & (span - 1);
    if (row >= args.rows || place >= wanted) continue;
    let skipped = args.choice.kind == Choice.UpToRank ? 0 : args.choice.lastRank(args.columns, countNumbers(slot));
    let position = positions[slot + skipped];
    args.values.storeBits(row * wanted + place, args.input.loadBits(row * args.columns + position));
    args.indices.store(row * wanted + place, position);
  }
}
