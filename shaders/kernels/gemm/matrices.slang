// The tiers in which subgroups multiply fragments of Side x Side elements. They form a grid with GridM rows. The
// including tier defines
//
//   Cell                                 16 bytes of shared memory
//   FragmentA, FragmentB, FragmentC      made by loadA, loadB and FragmentC(0.0)
//   multiplyAdd(a, b, c), storeC

typealias Factor = given::Factor;  // a fragment's elements, In's own type or float
static const uint Side = given::Side;

static const uint GridN = GroupSize / SUBGROUP_SIZE / GridM;
static const uint StageM = Side * GridM, StageN = TileN;
static const uint Parts = TileM / StageM, FragmentsN = TileN / Side / GridN;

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

Sum staged(uint row, uint four, uint i) { return asfloat(packs[row * PitchC + four][i]); }

uint firstRow(uint lane) { return lane / SUBGROUP_SIZE / GridN * Side; }
uint firstColumn(uint lane) { return lane / SUBGROUP_SIZE % GridN * (FragmentsN * Side); }

struct Sums {
  FragmentC fragments[Parts * FragmentsN];

  [ForceInline]
  __init() {
    [ForceUnroll]
    for (uint i = 0; i < Parts * FragmentsN; i++) fragments[i] = FragmentC(0.0);
  }

  [ForceInline]
  [mutating]
  void multiply(uint stage, uint lane) {
    [ForceUnroll]
    for (uint k = 0; k < TileK; k += Side) {
      FragmentB b[FragmentsN];
      [ForceUnroll]
      for (uint j = 0; j < FragmentsN; j++) {
        let at = place<true>(stage, firstColumn(lane), 0) + place<true>(0, j * Side, k) - SizeA;
        b[j] = loadB(at);
      }
      [ForceUnroll]
      for (uint i = 0; i < Parts; i++) {
        let at = place<false>(stage, firstRow(lane), 0) + place<false>(0, i * StageM, k);
        let a = loadA(at);
        [ForceUnroll]
        for (uint j = 0; j < FragmentsN; j++) {
          fragments[i * FragmentsN + j] = multiplyAdd(a, b[j], fragments[i * FragmentsN + j]);
        }
      }
    }
  }

  [ForceInline]
  void stage(uint part, uint lane) {
    [ForceUnroll]
    for (uint j = 0; j < FragmentsN; j++) {
      let at = firstRow(lane) * PitchC + (firstColumn(lane) + j * Side) / 4;
      storeC(fragments[part * FragmentsN + j], at);
    }
  }
}

#include "kernels/gemm/tiled.slang"
