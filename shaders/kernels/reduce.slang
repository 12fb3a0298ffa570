// Reduces up to four inputs into up to two outputs. A team of threads shares an item, and each member walks
// through chunks of `Width` elements, `Unroll` at a time.
//
// Chunks are cut from the row, the dimension along which memory runs. If that is reduced, an item is one output
// element and a team's lanes are neighbours. If it is kept (Across), an item is a chunk of output elements, and
// neighbouring lanes have neighbouring items.
//
// A long reduction is cut into parts, each for one group. Their states go to `partials`, as
// [field][part][output element], and are the inputs of a second launch (Merging).
//
// Definitions: the dtypes Common, Out0, Out1 and In0 to In3; the counts Inputs and Outputs; a Reducer.
// Bit i of Repeated: input i has one value per row. Bit i of Converted: its dtype is not Common.
import lib.index;
import lib.limits;
import lib.math;
import lib.memory;

typealias T = Common.Value;
#include "lib/team.slang"

struct Args {
  uint64_t inputs[Inputs];
  Memory<Out0> first;
  Memory<Out1> second;
  Memory<Plain<T, sizeof(T)>> partials;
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

static const uint Results = Across ? Width : 1;
// An unaligned row that is reduced is cut where the first input's packs are aligned.
static const bool Shifted = !Across && !Aligned;

struct Chunk {
  T values[Width][4] = {};
  uint indices[Width] = {};
  int column = 0;
}

[ForceInline]
void gather<D : IDtype, let I : int>(inout Chunk chunk, uint starts[Inputs]) {
  if (I >= Inputs) return;
  let input = Memory<D>(args.inputs[I % Inputs]);
  let start = starts[I % Inputs];
  let repeated = (Repeated >> I & 1) != 0;
  let pack = repeated                          ? input.loadPack<1>(start)
             : Aligned || (Shifted && I == 0) ? input.loadPack<Width>(start + chunk.column)
                                               : input.loadUnaligned<Width>(start + chunk.column);
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) {
    let value = pack.get(repeated ? 0 : i);
    chunk.values[i][I] = (Converted >> I & 1) != 0 ? roundTo<Common>(value) : value.to<T>();
    if (Merging && Indexed && I == Fields) chunk.indices[i] = uint(pack.bits(i));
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
  if (Shifted) chunk.column -= int(Memory<In0>(args.inputs[0]).misalignment(starts[0], Width));
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) chunk.indices[i] = Across ? row : row * args.columns + chunk.column + i;
  gather<In0, 0>(chunk, starts);
  gather<In1, 1>(chunk, starts);
  gather<In2, 2>(chunk, starts);
  gather<In3, 3>(chunk, starts);
  return chunk;
}

void storePartial(uint index, State state) {
  let plane = args.parts * args.outputElements;
  args.partials.store(index, state.x);
  if (Fields > 1) args.partials.store(plane + index, state.y);
  if (Fields > 2) args.partials.store(2 * plane + index, state.z);
  if (Indexed) args.partials.storeBits(Fields * plane + index, state.index);
}

void storeResult(uint bases[Inputs + Outputs], uint column, State state) {
  let result = Reducer.finish(state, args.scalars[0].value, args.scalars[1].value);
  if (!args.first.isNull) args.first.store(bases[Inputs] + column * args.outputSteps[0], result.x);
  if (Outputs == 1 || args.second.isNull) return;
  let place = bases[Inputs + Outputs - 1] + column * args.outputSteps[1];
  if (Indexed) {
    args.second.store(place, result.index);
  } else {
    args.second.store(place, result.y);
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

  State states[Width];
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) states[i] = Reducer.identity();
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
        let values = chunks[u].values[i];
        let index = chunks[u].indices[i];
        let element = Merging ? State(values[0], Fields > 1 ? values[1] : T(0), Fields > 2 ? values[2] : T(0), index)
                              : Reducer.lift(values, index, args.scalars[0].value, args.scalars[1].value);
        let merged = Reducer.merge(states[i], element);
        let inRow = !Shifted || uint(chunks[u].column) + i < args.columns;
        if ((u == 0 || next + u * team < end) && inRow) states[i] = merged;
      }
    }
  }

  [ForceUnroll]
  for (uint i = 1; i < Width; i++) {
    if (!Across) states[0] = Reducer.merge(states[0], states[i]);
  }
  [ForceUnroll]
  for (uint i = 0; i < Results; i++) states[i] = mergeTeam<Reducer>(states[i], lane, team, Across ? teams : 1);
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
