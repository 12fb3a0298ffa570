// The portable tier: each thread sums blocks of 4 x 4 in registers. Threads form a grid with GridM rows.
static const uint GridN = GroupSize / GridM;
static const uint StageM = 4 * GridM, StageN = 4 * GridN;
static const uint BlocksM = TileM / StageM, BlocksN = TileN / StageN;
static const uint Parts = BlocksM * BlocksN;

// A slice is [k][line], in fours. Each pitch has one spare, against bank conflicts.
typealias Four = vector<Sum, 4>;
static const uint PitchA = TileM / 4 + 1, PitchB = TileN / 4 + 1, PitchC = GridN + 1;
static const uint SliceSize = TileK * (PitchA + PitchB);
groupshared Four fours[Stages * SliceSize > StageM * PitchC ? Stages * SliceSize : StageM * PitchC];

uint sliceRow<let IsB : bool>(uint stage, uint k) {
  return stage * SliceSize + (IsB ? TileK * PitchA + k * PitchB : k * PitchA);
}

[ForceInline]
void storeShared<O : IOperand, let Lines : uint, let IsB : bool>(uint stage, uint line, uint k, Pack<In> pack) {
  if (O.alongK || PackSize < 4) {
    [ForceUnroll]
    for (uint i = 0; i < PackSize; i++) {
      let at = O.alongK ? line : line + i;
      fours[sliceRow<IsB>(stage, O.alongK ? k + i : k) + at / 4][at % 4] = pack.get(i);
    }
  } else {
    [ForceUnroll]
    for (uint i = 0; i < PackSize / 4; i++) {
      fours[sliceRow<IsB>(stage, k) + line / 4 + i] =
          Four(pack.get(4 * i), pack.get(4 * i + 1), pack.get(4 * i + 2), pack.get(4 * i + 3));
    }
  }
}

Sum staged(uint row, uint four, uint i) { return fours[row * PitchC + four][i]; }

// 32 neighbouring lanes cover 4 x 8 of the grid, which reads the least shared memory.
uint gridRow(uint lane) { return lane / 8 % 4 + lane / (4 * GridN) * 4; }
uint gridColumn(uint lane) { return lane % 8 + lane / 32 % (GridN / 8) * 8; }

typealias Sums = Four[4][Parts];  // Parts arrays of four rows

[ForceInline]
void clear(out Sums sums) { sums = {}; }

[ForceInline]
void multiply(inout Sums sums, uint stage, uint lane) {
  [unroll]
  for (uint k = 0; k < TileK; k++) {
    [ForceUnroll]
    for (uint part = 0; part < Parts; part++) {
      let a = fours[sliceRow<false>(stage, k) + part / BlocksN * GridM + gridRow(lane)];
      let b = fours[sliceRow<true>(stage, k) + part % BlocksN * GridN + gridColumn(lane)];
      [ForceUnroll]
      for (uint i = 0; i < 4; i++) {
        let row = sums[part][i];
        sums[part][i] = Four(multiplyAdd(a[i], b.x, row.x), multiplyAdd(a[i], b.y, row.y),
                             multiplyAdd(a[i], b.z, row.z), multiplyAdd(a[i], b.w, row.w));
      }
    }
  }
}

[ForceInline]
void stagePart(Sums sums, uint part, uint lane) {
  [ForceUnroll]
  for (uint i = 0; i < 4; i++) fours[(4 * gridRow(lane) + i) * PitchC + gridColumn(lane)] = sums[part][i];
}

#include "kernels/gemm/staged.slang"
#include "kernels/gemm/tiled.slang"
