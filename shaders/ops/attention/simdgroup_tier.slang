// Tile products on Metal's simdgroup_matrix, in float32. A subgroup holds 8 rows in registers, and the streamed pair lies
// in shared memory. portable_tier.slang explains the members.
//
// A wide head would not fit the registers, so `Shares` subgroups take the same rows, each with a part of the columns.
// They add up their products in one order, so all have the same scores, and store the same values from them.
#include "kernels/gemm/fragments_8x8.slang"

// Slang drops the hint for Metal, and an array stays in registers only where its indices are constants.
#define unroll ForceUnroll

static const uint Shares = GroupSize / SUBGROUP_SIZE / (Rows / Side);
static const uint Side = 8;
static const uint Slots = 2;
static const uint OwnWidth = Width / Shares;
typealias Fragment = float2;
typealias Held = Sums;

// In words. The extra pack in a row spreads a column over the memory banks.
static const uint RowPacks = Width / PackSize;
static const uint Pitch = (RowPacks + 1) * 4;
static const uint SideWords = Side * Element.size / 4;
static const uint SharedWords = 2 * Columns * Pitch;

// For each of the streamed pair, so that the barriers around `publish` lie between a read and the next write.
groupshared Fragment partialProducts[2][Columns / Side][GroupSize];

struct Tiles {
  uint stage = 0;  // of one
  uint lane;
  Matrix fetched[2];

  __init(uint lane) { this.lane = lane; }

  property uint share { get { return lane / SUBGROUP_SIZE % Shares; } }

  uint row(uint slot) { return lane / (SUBGROUP_SIZE * Shares) * Side + fragmentRow(lane); }
  uint column(uint slot) { return fragmentColumn(lane) + slot; }
  // In the head, of this lane's part of fragment f.
  uint headColumn(uint f) { return share * OwnWidth + f * Side + column(0); }

  bool anywhere(bool condition) { return WaveActiveAnyTrue(condition); }

  [ForceInline]
  Held hold(Matrix matrix) {
    Held held;
    [ForceUnroll]
    for (uint f = 0; f < OwnWidth / Side; f++) held[f] = loadPair(matrix, row(0), headColumn(f));
    return held;
  }

  // Loading ahead would take up to 32 more registers.
  [mutating]
  void fetch(Matrix first, Matrix second) { fetched = { first, second }; }

  void publish() {
    [ForceUnroll]
    for (uint first = 0; first < Columns * RowPacks; first += GroupSize) {
      let r = (first + lane) / RowPacks;
      let c = (first + lane) % RowPacks;
      if (first + GroupSize <= Columns * RowPacks || r < Columns) {
        storeWords(r * Pitch + 4 * c, fetched[0].load<PackSize>(r, c * PackSize).words);
        storeWords((Columns + r) * Pitch + 4 * c, fetched[1].load<PackSize>(r, c * PackSize).words);
      }
    }
  }

  // Where this subgroup's columns of streamed[which] start.
  uint corner(uint which) { return which * Columns * Pitch + share * (OwnWidth / Side * SideWords); }

  [ForceInline]
  Scores products<let Which : uint>(Held held) {
    let start = corner(Which);
    var result = zeros<Columns / Side>();
    [ForceUnroll]
    for (uint d = 0; d < OwnWidth / Side; d++) {
      [ForceUnroll]
      for (uint f = 0; f < Columns / Side; f++) {
        let right = loadFragment<Element, false>(start + f * Side * Pitch + d * SideWords, Pitch, lane);
        result[f] = multiplyFragments(held[d], right, result[f]);
      }
    }
    if (Shares > 1) result = acrossShares(Which, result);
    return result;
  }

  [ForceInline]
  Scores acrossShares(uint which, Scores partial) {
    [ForceUnroll]
    for (uint f = 0; f < Columns / Side; f++) partialProducts[which][f][lane] = partial[f];
    GroupMemoryBarrierWithGroupSync();
    let first = lane - share * SUBGROUP_SIZE;
    Scores total;
    [ForceUnroll]
    for (uint f = 0; f < Columns / Side; f++) {
      total[f] = partialProducts[which][f][first];
      [ForceUnroll]
      for (uint s = 1; s < Shares; s++) total[f] += partialProducts[which][f][first + s * SUBGROUP_SIZE];
    }
    return total;
  }

  [ForceInline]
  void accumulate<let Which : uint>(inout Sums sums, Scores weights) {
    let start = corner(Which);
    [ForceUnroll]
    for (uint d = 0; d < Columns / Side; d++) {
      [ForceUnroll]
      for (uint f = 0; f < OwnWidth / Side; f++) {
        let right = loadFragment<Element, true>(start + d * Side * Pitch + f * SideWords, Pitch, lane);
        sums[f] = multiplyFragments(weights[d], right, sums[f]);
      }
    }
  }

  [ForceInline]
  PerRow acrossRows(PerRow partial, bool largest) {
    var total = largest ? max(partial[0], partial[1]) : partial[0] + partial[1];
    [ForceUnroll]
    for (uint i = 0; i < 2; i++) {
      let other = WaveShuffle(total, int(lane % SUBGROUP_SIZE ^ RowLaneBits[i]));
      total = largest ? max(total, other) : total + other;
    }
    return { total, total };
  }

  [ForceInline]
  void store(OutputMatrix matrix, Sums sums, float factor) {
    [ForceUnroll]
    for (uint f = 0; f < OwnWidth / Side; f++) storePair(matrix, row(0), headColumn(f), sums[f] * factor);
  }
}

float2 loadPair(Matrix matrix, uint row, uint column) {
  let pack = matrix.load<2>(row, column);
  return float2(pack.get(0), pack.get(1));
}

void storePair(OutputMatrix matrix, uint row, uint column, float2 pair) {
  var pack = Pack<Element>();
  pack.set(0, pair.x);
  pack.set(1, pair.y);
  matrix.store<2>(row, column, pack);
}
