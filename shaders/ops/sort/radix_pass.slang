// One pass of a radix sort of long dense rows, in two launches. The first (Counting) counts each tile's digits, as
// [row][tile][digit]. The second orders each tile, and sends its elements to their places in the row.
//
// Passes go back and forth between the outputs and a spare pair, so that the last ends in the outputs. Until then
// `indices` holds positions of 32 bits. A pass is left out if all keys have the same digit in it.
#include "ops/sort/tile.slang"

static const bool Counting = given::Counting;

struct Args {
  Output<Bits> values;
  Output<I64> indices;
  Output<Bits> spareValues;
  Output<U32> sparePositions;
  Output<U32> counts;
  Output<U32> needed;  // a bit for each pass, which the first launch sets. If null, all are needed.
  Input<Bits> input;
  Order order;
  uint columns;
  uint items;
  uint pass;
  uint summed;  // `counts` has been summed along the tiles
  Divisor tiles;  // in a row
}

groupshared Atomic<uint> histogram[Counting ? Radix : 1];
groupshared uint shifts[Counting ? 1 : Radix];  // from a digit's slots to its places in the row

void noteNeededPasses(Key differences, uint lane) {
  uint passes = 0;
  [ForceUnroll]
  for (uint pass = 0; pass < Passes; pass++) {
    passes |= Lanes.which(digitOf(differences, pass) != 0).count != 0 ? 1u << pass : 0;
  }
  let needed = (Atomic<uint>*)args.needed.addressOf(0);
  if (lane % SUBGROUP_SIZE == 0 && (passes & ~needed.load()) != 0) needed.or(passes);
}

[ForceInline]
void countDigits(Tile tile, Key elements[Items], uint count, uint group) {
  for (var digit = tile.lane; digit < Radix; digit += GroupSize) histogram[digit].store(0);
  GroupMemoryBarrierWithGroupSync();
  let first = args.order.keyAt(args.input, 0);
  Key differences = 0;
  [ForceUnroll]
  for (uint i = 0; i < Items; i++) {
    let key = args.order.keyOf(elements[i]);
    differences |= key ^ first;
    if (i < tile.items && tile.slot(i) < count) histogram[digitOf(key, args.pass)].add(1);
  }
  GroupMemoryBarrierWithGroupSync();
  for (var digit = tile.lane; digit < Radix; digit += GroupSize) {
    args.counts.store(group * Radix + digit, histogram[digit].load());
  }
  if (!Floating && args.pass == 0 && !args.needed.isNull) noteNeededPasses(differences, tile.lane);
}

// Where in the row the tile's elements start, for this thread's share of the digits.
[ForceInline]
uint[DigitsPerThread] placesOf(uint row, uint tile, uint lane) {
  uint places[DigitsPerThread];
  uint own = 0;
  [ForceUnroll]
  for (uint d = 0; d < DigitsPerThread; d++) {
    let counts = args.counts.from(row * args.tiles.value * Radix + lane * DigitsPerThread + d);
    places[d] = own;
    if (args.summed != 0) {
      if (tile > 0) places[d] += counts.load((tile - 1) * Radix);
      own += counts.load((args.tiles.value - 1) * Radix);
    } else {
      for (uint first = 0; first < args.tiles.value; first += 8) {
        [ForceUnroll]
        for (uint i = 0; i < 8; i++) {
          let count = counts.load(min(first + i, args.tiles.value - 1) * Radix);
          places[d] += first + i < tile ? count : 0;
          own += first + i < args.tiles.value ? count : 0;
        }
      }
    }
  }
  let before = prefixSum(own, lane).before;
  [ForceUnroll]
  for (uint d = 0; d < DigitsPerThread; d++) places[d] += before;
  return places;
}

void kernel(uint group, uint lane) {
  let needed = Counting && args.pass == 0 ? 1 : args.needed.loadOr(0, (1u << Passes) - 1) | 1;
  if ((needed >> args.pass & 1) == 0) return;
  let later = countbits(needed >> args.pass >> 1);
  let toSpare = later % 2 == 1;

  let tile = Tile(args.items, lane);
  var row = group;
  let number = args.tiles.split(row);
  let first = number * args.items * GroupSize;
  let count = min(args.items * GroupSize, args.columns - first);
  let start = row * args.columns;
  let source = args.pass == 0 ? args.input : toSpare ? args.values.asInput : args.spareValues.asInput;
  Key elements[Items];
  [ForceUnroll]
  for (uint i = 0; i < Items; i++) elements[i] = Key(source.loadBits(start + first + min(tile.slot(i), count - 1)));
  if (Counting) return countDigits(tile, elements, count, group);

  let places = placesOf(row, number, lane);
  uint slots[Items];
  [ForceUnroll]
  for (uint i = 0; i < Items; i++) {
    slots[i] = tile.slot(i) < count ? digitOf(args.order.keyOf(elements[i]), args.pass) : Radix - 1;
  }
  let starts = tile.rank(slots);
  [ForceUnroll]
  for (uint d = 0; d < DigitsPerThread; d++) shifts[lane * DigitsPerThread + d] = start + places[d] - starts[d];

  let outputPositions = args.indices.viewAs<U32>();
  let oldPositions = (toSpare ? outputPositions : args.sparePositions).from(start);
  uint positions[Items];
  [ForceUnroll]
  for (uint i = 0; i < Items; i++) positions[i] = first + min(tile.slot(i), count - 1);
  if (args.pass != 0) {
    [ForceUnroll]
    for (uint i = 0; i < Items; i++) positions[i] = oldPositions.load(positions[i]);
  }
  tile.move(elements, slots);
  tile.move(positions, slots);

  let newValues = toSpare ? args.spareValues : args.values;
  let newPositions = toSpare ? args.sparePositions : outputPositions;
  [ForceUnroll]
  for (uint i = 0; i < Items; i++) {
    if (i < args.items && tile.slot(i) < count) {
      let place = tile.slot(i) + shifts[digitOf(args.order.keyOf(elements[i]), args.pass)];
      newValues.storeBits(place, elements[i]);
      if (later == 0) {
        args.indices.store(place, positions[i]);
      } else {
        newPositions.store(place, positions[i]);
      }
    }
  }
}
