// The loop of the tiled tiers: operands go from memory through registers into shared memory, TileK at a time, while
// the slice before is multiplied. The including tier defines
//
//   void storeShared<O, Lines, IsB>(stage, line, k, pack)    puts a pack into shared memory
//   Sums, clear(sums), multiply(sums, stage, lane)
//   Parts, deliverPart(sums, part, tile, lane)               gives a part's sums that lie inside C to `tile.deliver`

static const uint TileK = given::TileK;
static const uint GridM = given::GridM;
static const uint Stages = given::Stages;  // slices in shared memory
static const uint Steps = given::Steps;  // slices fetched at once

// Several slices may be fetched at once, so that each line is read in whole cache lines.
static const uint FetchK = Steps * TileK;

// The packs of one operand that a thread carries.
struct Carrier<O : IOperand, let Lines : uint, let IsB : bool> {
  static const uint Packs = Lines * FetchK / PackSize;
  static const uint Slots = (Lines * FetchK / PackSize + GroupSize - 1) / GroupSize;
  O sources[Slots];
  Pack<In> packs[Slots];

  static uint across() { return (O.alongK ? FetchK : Lines) / PackSize; }
  static uint minor(uint lane) { return lane % across() * PackSize; }
  static uint major(uint lane, uint slot) { return lane / across() + slot * (GroupSize / across()); }
  static uint lineOf(uint lane, uint slot) { return O.alongK ? major(lane, slot) : minor(lane); }
  static uint kOf(uint lane, uint slot) { return O.alongK ? minor(lane) : major(lane, slot); }
  static bool carries(uint lane) { return Packs >= GroupSize || lane < Packs; }

  [ForceInline]
  __init(uint batch, uint first, uint lane) {
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) {
      sources[i] = O(batch, first + lineOf(lane, i));
      packs[i] = Pack<In>();
    }
  }

  [ForceInline]
  [mutating]
  void fetch(uint k, uint end, uint lane) {
    if (!carries(lane)) return;
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) packs[i] = sources[i].load(k + kOf(lane, i), end);
  }

  [ForceInline]
  void put(uint stage, uint step, uint lane) {
    if (!carries(lane)) return;
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) {
      let k = kOf(lane, i) - step * TileK;
      if (Steps == 1 || k < TileK) storeShared<O, Lines, IsB>(stage, lineOf(lane, i), k, packs[i]);
    }
  }
}

void kernel(uint group, uint lane) {
  var tile = Tile(group);
  if (!B.begin(tile, lane)) return;
  var a = Carrier<A, TileM, false>(tile.batch, tile.m, lane);
  var b = Carrier<B, TileN, true>(tile.batch, tile.n, lane);
  Sums sums;
  clear(sums);

  if (tile.kBegin < tile.kEnd) {
    a.fetch(tile.kBegin, tile.kEnd, lane);
    b.fetch(tile.kBegin, tile.kEnd, lane);
  }
  uint stage = 0;
  for (uint k = tile.kBegin; k < tile.kEnd; k += FetchK) {
    [ForceUnroll]
    for (uint step = 0; step < Steps; step++) {
      a.put(stage, step, lane);
      b.put(stage, step, lane);
      GroupMemoryBarrierWithGroupSync();
      if (step + 1 == Steps) {
        a.fetch(k + FetchK, tile.kEnd, lane);
        b.fetch(k + FetchK, tile.kEnd, lane);
      }
      multiply(sums, stage, lane);
      // With two stages, the barrier above already keeps the slowest reader ahead of the next writer.
      if (Stages == 1) GroupMemoryBarrierWithGroupSync();
      stage = (stage + 1) % Stages;
    }
  }

  [ForceUnroll]
  for (uint part = 0; part < Parts; part++) deliverPart(sums, part, tile, lane);
}
