// Subgroups multiply cooperative matrices: fragments of FragmentM x FragmentK by FragmentK x FragmentN elements. They
// form a grid with GridM rows. The including file defines
//
//   FragmentA, FragmentB, FragmentC      made by loadA, loadB and FragmentC(0)
//   multiplyAdd(a, b, c), storeC

typealias Factor = given::Factor;  // Slang's name for In
typealias Accumulated = given::Accumulated;
static const uint FragmentM = given::FragmentM;
static const uint FragmentN = given::FragmentN;
static const uint FragmentK = given::FragmentK;

static const uint GridN = GroupSize / SUBGROUP_SIZE / GridM;
static const uint StageM = FragmentM * GridM, StageN = TileN;
static const uint Parts = TileM / StageM, Across = TileN / FragmentN / GridN;

// A slice keeps the orientation of its packs. Each pitch has one spare, against bank conflicts.
static const uint PitchA = (AlongKA ? TileK : TileM) / PackSize + 1;
static const uint PitchB = (AlongKB ? TileK : TileN) / PackSize + 1;
static const uint PitchC = TileN / 4 + 1;
static const uint SizeA = (AlongKA ? TileM : TileK) * PitchA;
static const uint SliceSize = SizeA + (AlongKB ? TileN : TileK) * PitchB;
groupshared uint4 packs[Stages * SliceSize > StageM * PitchC ? Stages * SliceSize : StageM * PitchC];

uint place<let IsB : bool>(uint stage, uint line, uint k) {
  let pitch = IsB ? PitchB : PitchA;
  let within = (IsB ? AlongKB : AlongKA) ? line * pitch + k / PackSize : k * pitch + line / PackSize;
  return stage * SliceSize + (IsB ? SizeA : 0) + within;
}

void storeShared<O : IOperand, let Lines : uint, let IsB : bool>(uint stage, uint line, uint k, Pack<In> pack) {
  packs[place<IsB>(stage, line, k)] = pack.words;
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

#include "kernels/gemm/staged.slang"
#include "kernels/gemm/tiled.slang"
