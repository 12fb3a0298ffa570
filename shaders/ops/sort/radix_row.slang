// Sorts dense rows that fit in a tile, a group to a row. Slots past the end of a row have the last key, and so stay
// last.
#include "ops/sort/tile.slang"

struct Args {
  Output<Bits> values;
  Output<I64> indices;
  Input<Bits> input;
  Order order;
  uint columns;
  uint items;
}

void kernel(uint group, uint lane) {
  let tile = Tile(args.items, lane);
  let start = group * args.columns;
  Key keys[Items];
  uint positions[Items];
  [ForceUnroll]
  for (uint i = 0; i < Items; i++) {
    positions[i] = tile.slot(i);
    let key = args.order.keyAt(args.input, start + min(positions[i], args.columns - 1));
    keys[i] = positions[i] < args.columns ? key : LastKey;
  }
  for (uint pass = 0; pass < Passes; pass++) {
    uint slots[Items];
    [ForceUnroll]
    for (uint i = 0; i < Items; i++) slots[i] = digitOf(keys[i], pass);
    tile.rank(slots);
    if (pass + 1 < Passes) tile.move(keys, slots);
    tile.move(positions, slots);
  }
  [ForceUnroll]
  for (uint i = 0; i < Items; i++) keys[i] = Key(args.input.loadBits(start + min(positions[i], args.columns - 1)));
  [ForceUnroll]
  for (uint i = 0; i < Items; i++) {
    if (i < args.items && tile.slot(i) < args.columns) {
      args.values.storeBits(start + tile.slot(i), keys[i]);
      args.indices.store(start + tile.slot(i), positions[i]);
    }
  }
}
