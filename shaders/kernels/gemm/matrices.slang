// The tiers in which subgroups multiply fragments of FragmentM x FragmentK by FragmentK x FragmentN elements. They form
// a grid with GridM rows. The including tier defines
//
//   Cell                                 16 bytes of shared memory
//   FragmentA, FragmentB, FragmentC      made by loadA, loadB and FragmentC(0)
//   multiplyAdd(a, b, c), storeC

typealias Factor = given::Factor;  // a fragment's elements, In's own type or float
typealias Accumulated = given::Accumulated;
static const uint FragmentM = given::FragmentM;
static const uint FragmentN = given::FragmentN;
static const uint FragmentK = given::FragmentK;

static const uint GridN = GroupSize / SUBGROUP_SIZE / GridM;
static const uint StageM = FragmentM * GridM, StageN = TileN;
static const uint Parts = TileM / StageM, Across = TileN / FragmentN / GridN;

// A slice keeps the orientation of its packs. Each pitch has one spare, against bank conflicts.
static const uint Factors = 16 / sizeof(Factor);  // in a Cell
static const uint PitchA = (AlongKA ? TileK : TileM) / Factors + 1;
static const uint PitchB = (AlongKB ? TileK : TileN) / Factors + 1;
static const uint PitchC = TileN / 4 + 1;
static const uint SizeA = (AlongKA ? TileM : TileK) * PitchA;
static const uint SliceSize = SizeA + (AlongKB ? TileN : TileK) * PitchB;
groupshared Cell packs[Stages * SliceSize > StageM * PitchC ? Stages * SliceSize : StageM * PitchC];

uint place<let IsB : bool>(uint stage, uint line, uint k) {
  let pitch = IsB ? PitchB : PitchA;
  let within = (IsB ? AlongKB : AlongKA) ? line * pitch + k / Factors : k * pitch + line / Factors;
  return stage * SliceSize + (IsB ? SizeA : 0) + within;
}

void storeShared<O : IOperand, let Lines : uint, let IsB : bool>(uint stage, uint line, uint k, Pack<In> pack) {
  let at = place<IsB>(stage, line, k);
  if (Factors == PackSize) {
    packs[at] = Cell(pack.words);
  } else {
    packs[at] = Cell(asuint(float4(pack.get(0), pack.get(1), pack.get(2), pack.get(3))));
    packs[at + 1] = Cell(asuint(float4(pack.get(4), pack.get(5), pack.get(6), pack.get(7))));
  }
}

Sum staged(uint row, uint four, uint i) { return Sum.fromBits(uint(packs[row * PitchC + four][i])); }

uint firstRow(uint lane) { return lane / SUBGROUP_SIZE / GridN * FragmentM; }
uint firstColumn(uint lane) { return lane / SUBGROUP_SIZE % GridN * (Across * FragmentN); }

// Not a struct: a fragment inside one crashes Intel's compiler.
typealias Sums = FragmentC[Parts * Across];

[ForceInline]
void clear(out Sums sums) {
  [ForceUnroll]
  for (uint i = 0; i < Parts * Across; i++) sums[i] = FragmentC(Accumulated(0));
}

[ForceInline]
void multiply(inout Sums sums, uint stage, uint lane) {
  [ForceUnroll]
  for (uint k = 0; k < TileK; k += FragmentK) {
    FragmentB b[Across];
    [ForceUnroll]
    for (uint j = 0; j < Across; j++) {
      b[j] = loadB(place<true>(stage, firstColumn(lane), 0) + place<true>(0, j * FragmentN, k) - SizeA);
    }
    [ForceUnroll]
    for (uint i = 0; i < Parts; i++) {
      let a = loadA(place<false>(stage, firstRow(lane), 0) + place<false>(0, i * StageM, k));
      [ForceUnroll]
      for (uint j = 0; j < Across; j++) sums[i * Across + j] = multiplyAdd(a, b[j], sums[i * Across + j]);
    }
  }
}

[ForceInline]
void stagePart(Sums sums, uint part, uint lane) {
  [ForceUnroll]
  for (uint j = 0; j < Across; j++) {
    storeC(sums[part * Across + j], firstRow(lane) * PitchC + (firstColumn(lane) + j * FragmentN) / 4);
  }
}

#include "kernels/gemm/tiled.slang"
