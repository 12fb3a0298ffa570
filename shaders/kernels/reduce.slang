// Reduces up to four inputs into up to two outputs. A team of threads shares an item, and each member walks
// through chunks of `Width` elements, `Unroll` at a time.
//
// Chunks are cut from the row, the dimension along which memory runs. If that is reduced, an item is one output
// element and a team's lanes are neighbours. If it is kept (Across), an item is a chunk of output elements, and
// neighbouring lanes have neighbouring items.
//
// A long reduction is cut into parts, each for one group. Their states go to `partials`, as
// [field][part][output element], and are the inputs of a second launch (Merging).
import lib.index;
import lib.limits;
import lib.math;
import lib.memory;
#include "kernels/reducer.slang"

typealias Out0 = given::Out0;
typealias Out1 = given::Out1;
typealias In0 = given::In0;
typealias In1 = given::In1;
typealias In2 = given::In2;
typealias In3 = given::In3;
typealias Common = given::Common;  // what the inputs are converted to
typealias Partial = given::Partial;  // its compute type
static const uint Inputs = given::Inputs;
static const uint Outputs = given::Outputs;
static const uint Repeated = given::Repeated;  // bit i: input i has one value per row
static const uint Converted = given::Converted;  // bit i: input i's dtype is not Common
static const uint KeptRank = given::KeptRank;
static const uint ReducedRank = given::ReducedRank;
static const uint Unroll = given::Unroll;
static const uint Width = given::Width;
static const bool Across = given::Across;
static const bool Aligned = given::Aligned;
static const bool Merging = given::Merging;

typealias T = Common.Value;

struct Args {
  Input<Untyped> inputs[Inputs];
  Output<Out0> first;
  Output<Out1> second;
  Output<Partial> partials;
  Scalar<Common> scalars[2];
  uint outputElements;
  uint items;
  uint chunks;  // of one item
  uint chunksPerPart;
  uint parts;
  uint teamShift;
  uint columns;
  uint outputSteps[2];  // along the row
  Divisor tiles;        // groups in one part
  Divisor perRow;
  Indexer<KeptRank, Inputs + Outputs> kept;  // without the row, as is the next
  Indexer<ReducedRank, Inputs> reduced;
}

static const uint FieldWords = sizeof(T) / 4;
static const uint Results = Across ? Width : 1;
// An unaligned row that is reduced is cut where the first input's packs are aligned.
static const bool Shifted = !Across && !Aligned;

struct Chunk {
  T values[Width][4] = {};
  uint indices[Width] = {};
  Words states[Width] = {};  // if Merging
  int column = 0;
}

[ForceInline]
void gather<D : IDtype, let I : int>(inout Chunk chunk, uint starts[Inputs]) {
  if (I >= Inputs) return;
  let input = args.inputs[I % Inputs].viewAs<D>();
  let start = starts[I % Inputs];
  let repeated = (Repeated >> I & 1) != 0;
  let pack = repeated                          ? input.loadPack<1>(start)
             : Aligned || (Shifted && I == 0) ? input.loadPack<Width>(start + chunk.column)
                                               : input.loadUnaligned<Width>(start + chunk.column);
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) {
    let value = pack.get(repeated ? 0 : i);
    chunk.values[i][I] = (Converted >> I & 1) != 0 ? roundTo<Common>(value) : value.to<T>();
    [ForceUnroll]
    for (uint w = 0; w < FieldWords; w++) {
      if (Merging) chunk.states[i][(I * FieldWords + w) % StateWords] = pack.words[(i * FieldWords + w) % 4];
    }
  }
}

[ForceInline]
Chunk loadChunk(uint bases[Inputs + Outputs], uint itemColumn, uint number) {
  Chunk chunk = {};
  var row = number;
  chunk.column = int(Across ? itemColumn : args.perRow.split(row) * Width);
  var starts = args.reduced.offsets(row);
  [ForceUnroll]
  for (uint i = 0; i < Inputs; i++) starts[i] += bases[i];
  if (Shifted) chunk.column -= int(args.inputs[0].viewAs<In0>().misalignment(starts[0], Width));
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) chunk.indices[i] = Across ? row : row * args.columns + chunk.column + i;
  gather<In0, 0>(chunk, starts);
  gather<In1, 1>(chunk, starts);
  gather<In2, 2>(chunk, starts);
  gather<In3, 3>(chunk, starts);
  return chunk;
}

[ForceInline]
Functor reducerOf(T inputs[4]) { return makeFunctor(inputs, { args.scalars[0].value, args.scalars[1].value, T(0), T(0) }); }

void storePartial(uint index, Accumulator state) {
  static_assert(sizeof(Accumulator) > StateBytes - sizeof(T), "the host counts more fields than the reducer's State has");
  let words = reinterpret<Words, Accumulator>(state);
  [ForceUnroll]
  for (uint field = 0; field < Fields; field++) {
    var pack = Pack<Partial>();
    [ForceUnroll]
    for (uint w = 0; w < FieldWords; w++) pack.words[w] = words[field * FieldWords + w];
    args.partials.storePack<1>(field * args.parts * args.outputElements + index, pack);
  }
}

void storeResult(uint bases[Inputs + Outputs], uint column, Accumulator state) {
  let result = reducerOf({}).finish(state);
  if (!args.first.isNull) args.first.store(bases[Inputs] + column * args.outputSteps[0], result.first);
  if (Outputs == 1 || args.second.isNull) return;
  let place = bases[Inputs + Outputs - 1] + column * args.outputSteps[1];
  if (Indexed) {
    args.second.store(place, result.index);
  } else {
    args.second.store(place, result.second);
  }
}

void kernel(uint group, uint lane) {
  let team = 1u << args.teamShift;
  let teams = GroupSize >> args.teamShift;
  let member = Across ? lane / teams : lane & (team - 1);
  var part = group;
  let item = args.tiles.split(part) * teams + (Across ? lane & (teams - 1) : lane >> args.teamShift);
  // A thread with no item stays for the barriers.
  let busy = item < args.items;
  var row = busy ? item : 0;
  let column = Across ? args.perRow.split(row) * Width : 0;
  let bases = args.kept.offsets(row);

  Accumulator states[Width];
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) states[i] = Accumulator.identity();
  let end = busy ? min((part + 1) * args.chunksPerPart, args.chunks) : 0;
  for (var next = part * args.chunksPerPart + member; next < end; next += Unroll * team) {
    // Past the end, the first chunk is read again: loads without a branch all start at once.
    Chunk chunks[Unroll];
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) chunks[u] = loadChunk(bases, column, next + u * team < end ? next + u * team : next);
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      [ForceUnroll]
      for (uint i = 0; i < Width; i++) {
        let element = Merging ? reinterpret<Accumulator, Words>(chunks[u].states[i])
                              : reducerOf(chunks[u].values[i]).lift(chunks[u].indices[i]);
        let merged = states[i].merge(element);
        let inRow = !Shifted || uint(chunks[u].column) + i < args.columns;
        if ((u == 0 || next + u * team < end) && inRow) states[i] = merged;
      }
    }
  }

  [ForceUnroll]
  for (uint i = 1; i < Width; i++) {
    if (!Across) states[0] = states[0].merge(states[i]);
  }
  [ForceUnroll]
  for (uint i = 0; i < Results; i++) states[i] = mergeTeam(states[i], lane, team, Across ? teams : 1);
  if (!busy || member != 0) return;
  [ForceUnroll]
  for (uint i = 0; i < Results; i++) {
    if (Across && !Aligned && column + i >= args.columns) return;
    if (args.parts > 1) {
      storePartial(part * args.outputElements + (Across ? row * args.columns + column + i : row), states[i]);
    } else {
      storeResult(bases, column + i, states[i]);
    }
  }
}
