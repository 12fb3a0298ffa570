// Inclusive scans of a dense [outer][length][inner] tensor. A team scans one part of a line, and each member a run
// of `Run` elements. Where `inner` is over 1, neighbouring lanes have neighbouring lines.
//
// A line of several parts takes two launches. The first writes only each part's total, as [outer][part][inner];
// the second starts each part from `carries`, the scan of those totals.
import lib.index;
import lib.limits;
import lib.math;
import lib.memory;
#include "kernels/reducer.slang"

typealias In = given::In;
typealias Common = given::Common;  // the output's dtype
typealias Partial = given::Partial;  // its compute type
static const bool Converted = given::Converted;  // In is not Common
static const uint Run = given::Run;

typealias T = Common.Value;

Accumulator lift(T value, uint index) { return makeFunctor({ value, T(0), T(0), T(0) }, {}).lift(index); }

// States in memory, as the reducer's results. Lifting one gives the state back.
struct Series<D : IDtype, let Writable : bool> {
  Memory<D, Writable> values;
  Memory<I64, Writable> indices;  // if null, each element's position

  Accumulator load(uint place, uint position, bool convert = false) {
    let value = values.load(place);
    let index = Indexed && !indices.isNull ? uint(indices.load(place)) : position;
    return lift(convert ? roundTo<Common>(value) : value.to<T>(), index);
  }
}

void store<D : IDtype>(Series<D, true> series, uint place, Accumulator state) {
  let result = makeFunctor({}, {}).finish(state);
  series.values.store(place, result.first);
  if (Indexed) series.indices.store(place, result.index);
}

struct Args {
  Series<Common, true> output;
  Series<Partial, true> totals;  // written if there is no output
  Series<Partial, false> carries;
  Series<In, false> input;
  uint lines;
  uint length;
  uint parts;
  uint teamShift;
  Divisor inner;
  Divisor tiles;  // groups in one part
}

void kernel(uint group, uint lane) {
  let team = 1u << args.teamShift;
  let teams = GroupSize >> args.teamShift;
  let inner = args.inner.value;
  let spacing = inner > 1 ? teams : 1;
  let member = inner > 1 ? lane / teams : lane & (team - 1);
  var part = group;
  let line = args.tiles.split(part) * teams + (inner > 1 ? lane & (teams - 1) : lane >> args.teamShift);
  var outer = min(line, args.lines - 1);
  let column = args.inner.split(outer);
  let start = outer * args.length * inner + column;
  let first = (part * team + member) * Run;

  // Past the end the last element is read again, and reaches only results that aren't stored.
  Accumulator run[Run];
  var total = Accumulator.identity();
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    let position = min(first + i, args.length - 1);
    run[i] = args.input.load(start + position * inner, position, Converted);
    total = total.merge(run[i]);
  }

  post(lane, total);
  GroupMemoryBarrierWithGroupSync();
  for (uint step = 1; step < team; step *= 2) {
    if (member >= step) total = posted<Accumulator>(lane - step * spacing).merge(total);
    GroupMemoryBarrierWithGroupSync();
    post(lane, total);
    GroupMemoryBarrierWithGroupSync();
  }
  if (line >= args.lines) return;
  let ownTotal = (outer * args.parts + part) * inner + column;
  if (args.output.values.isNull) {
    if (member == team - 1) store(args.totals, ownTotal, total);
    return;
  }

  var state = Accumulator.identity();
  if (part > 0) state = args.carries.load(ownTotal - inner, 0);
  if (member > 0) state = state.merge(posted<Accumulator>(lane - spacing));
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    state = state.merge(run[i]);
    if (first + i < args.length) store(args.output, start + (first + i) * inner, state);
  }
}
