// The tier of Metal's simdgroup_matrix. Subgroups form a grid with GridM rows, and each sums Parts x Across fragments.
#include "kernels/gemm/fragments_8x8.slang"

static const uint GridN = GroupSize / SUBGROUP_SIZE / GridM;
static const uint Parts = TileM / GridM / 8, Across = TileN / GridN / 8;

// In words. A slice keeps the orientation of its packs. Each pitch has one spare pack, against bank conflicts.
static const uint PitchA = ((AlongKA ? TileK : TileM) / PackSize + 1) * 4;
static const uint PitchB = ((AlongKB ? TileK : TileN) / PackSize + 1) * 4;
static const uint SizeA = (AlongKA ? TileM : TileK) * PitchA;
static const uint SliceSize = SizeA + (AlongKB ? TileN : TileK) * PitchB;
static const uint SharedWords = Stages * SliceSize;

uint place<let IsB : bool>(uint stage, uint line, uint k) {
  let pitch = IsB ? PitchB : PitchA;
  let within = (IsB ? AlongKB : AlongKA) ? line * pitch + k * In.size / 4 : k * pitch + line * In.size / 4;
  return stage * SliceSize + (IsB ? SizeA : 0) + within;
}

void storeShared<O : IOperand, let Lines : uint, let IsB : bool>(uint stage, uint line, uint k, Pack<In> pack) {
  storeWords(place<IsB>(stage, line, k), pack.words);
}

uint firstRow(uint lane) { return lane / SUBGROUP_SIZE / GridN * (Parts * 8); }
uint firstColumn(uint lane) { return lane / SUBGROUP_SIZE % GridN * (Across * 8); }

typealias Sums = float2[Parts * Across];

[ForceInline]
void clear(out Sums sums) { sums = {}; }

[ForceInline]
void multiply(inout Sums sums, uint stage, uint lane) {
  let cornerA = place<false>(stage, firstRow(lane), 0);
  let cornerB = place<true>(stage, firstColumn(lane), 0);
  [ForceUnroll]
  for (uint k = 0; k < TileK; k += 8) {
    float2 b[Across];
    [ForceUnroll]
    for (uint j = 0; j < Across; j++) {
      b[j] = loadFragment<In, !AlongKB>(cornerB + place<true>(0, j * 8, k) - SizeA, PitchB, lane);
    }
    [ForceUnroll]
    for (uint i = 0; i < Parts; i++) {
      let a = loadFragment<In, AlongKA>(cornerA + place<false>(0, i * 8, k), PitchA, lane);
      [ForceUnroll]
      for (uint j = 0; j < Across; j++) sums[i * Across + j] = multiplyFragments(a, b[j], sums[i * Across + j]);
    }
  }
}

// A lane's part of a fragment is one run, or two of one sum.
void deliverPair(Tile tile, uint row, uint column, float2 pair) {
  [ForceUnroll]
  for (uint first = 0; first < 2; first += Run) {
    RunOfSums sums;
    [ForceUnroll]
    for (uint i = 0; i < Run; i++) sums[i] = pair[first + i];
    if (row < args.schedule.m && column + first < args.schedule.n) {
      tile.deliver(row, column + first, Column(tile.batch, column + first), sums);
    }
  }
}

[ForceInline]
void deliverPart(Sums sums, uint part, Tile tile, uint lane) {
  let row = tile.m + firstRow(lane) + part * 8 + fragmentRow(lane);
  let column = tile.n + firstColumn(lane) + fragmentColumn(lane);
  [ForceUnroll]
  for (uint j = 0; j < Across; j++) deliverPair(tile, row, column + j * 8, sums[part * Across + j]);
}

#include "kernels/gemm/tiled.slang"
