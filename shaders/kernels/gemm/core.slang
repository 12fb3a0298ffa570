// The matrix product C[m, n] = sum over k of A[m, k] B[n, k], for each of a batch. A shader includes this, begins its
// Args with a `Schedule schedule`, and defines
//
//   A, B : IOperand                  where the operands come from
//   Row, Column                      each made from (batch, m or n): what `finish` needs to know of a place in C
//   void finish(Row, Column, sums)   what becomes of the sums of `Run` neighbouring columns
//
// The host adds the file of a tier, which has the multiplying loop: csrc/kernels/gemm_tiers.cpp lists them.
import lib.index;
import lib.memory;
#include "lib/multiply_add.slang"

typealias In = given::In;
typealias Partial = given::Partial;  // its compute type
static const uint TileM = given::TileM;
static const uint TileN = given::TileN;
static const uint Run = given::Run;
static const bool AlongKA = given::AlongKA;  // packs of A run along k
static const bool AlongKB = given::AlongKB;
static const bool Split = given::Split;  // k is, between groups

typealias Sum = In.Value;
typealias RunOfSums = Sum[Run];
static const uint PackSize = 16 / In.size;

// A "line" is a row of A or of B.
interface IOperand {
  // Whether a pack holds several k of one line, or one k of several lines.
  static const bool alongK;
  // The whole group calls this of B first. It may shorten the tile's k, and returns false if the tile has no results.
  static bool begin(inout Tile tile, uint lane) { return true; }
  // Lines past the last may hold anything.
  __init(uint batch, uint line);
  // Zero from `end` on, which is above 0.
  Pack<In> load(uint k, uint end);
}

struct Schedule {
  Output<Partial> partials;  // [split, batch, m, n], where k is split between groups
  uint m;
  uint n;
  uint k;
  uint kPerSplit;
  Divisor tilesM;
  Divisor tilesN;
  Divisor batches;
  uint rowsFirst;  // the order of the tiles: neighbours should share the larger operand
}

// One group's part of the work.
struct Tile {
  uint batch;
  uint split;
  uint m;
  uint n;
  uint kBegin;
  uint kEnd;

  __init(uint group) {
    var rest = group;
    let early = args.schedule.rowsFirst != 0 ? args.schedule.tilesM.split(rest) : 0;
    n = args.schedule.tilesN.split(rest) * TileN;
    m = (args.schedule.rowsFirst != 0 ? early : args.schedule.tilesM.split(rest)) * TileM;
    batch = args.schedule.batches.split(rest);
    split = rest;
    kBegin = split * args.schedule.kPerSplit;
    kEnd = min(kBegin + args.schedule.kPerSplit, args.schedule.k);
  }

  // For a place inside C. Where k is split, Run is 1.
  void deliver(uint row, uint column, Column place, RunOfSums sums) {
    if (Split) {
      let matrix = split * args.schedule.batches.value + batch;
      args.schedule.partials.store((matrix * args.schedule.m + row) * args.schedule.n + column, sums[0]);
    } else {
      finish(Row(batch, row), place, sums);
    }
  }
}

#ifdef DOTS
int multiplyAdd(int a, int b, int c) { return dot4add_i8packed(uint(a), uint(b), c); }
#endif

// `pack` starts at `k`. Clears its elements from `end` on.
Pack<In> cutAt(Pack<In> pack, uint k, uint end) {
  var kept = pack;
  [ForceUnroll]
  for (uint i = 0; i < PackSize; i++) kept.setBits(i, select(k + i < end, pack.bits(i), uint64_t(0)));
  return kept;
}

// A line of a strided matrix. `Aligned`: so is every pack. `Ragged`: one may straddle the end of k.
struct DenseLine<let AlongK : bool, let Aligned : bool = true, let Ragged : bool = false> {
  uint start;

  __init(uint offset, uint line, uint lines, uint stride) {
    start = offset + (AlongK ? min(line, lines - 1) * stride : line < lines ? line : 0);
  }

  Pack<In> load(Input<In> matrix, uint stride, uint k, uint end) {
    let step = AlongK ? 1 : stride;
    if (Aligned && !Ragged) return k < end ? matrix.loadPack<PackSize>(start + k * step) : Pack<In>();
    // Shifting and cutting wait for the load. With no branch around them, a thread's loads at least wait together.
    let index = start + (k < end ? k : 0) * step;
    let pack = Aligned ? matrix.loadPack<PackSize>(index) : matrix.loadUnaligned<PackSize>(index);
    return Ragged ? cutAt(pack, k, end) : Pack<In>(select(bool4(k < end), pack.words, uint4(0)));
  }
}
