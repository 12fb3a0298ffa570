// Inclusive scans of a dense [outer][length][inner] tensor. A team scans one part of a line, and each member a run
// of `Run` elements. Where `inner` is over 1, neighbouring lanes have neighbouring lines.
//
// A line of several parts takes two launches. The first writes only each part's total, as [outer][part][inner];
// the second starts each part from `carries`, the scan of those totals.
import lib.index;
import lib.limits;
import lib.math;
import lib.memory;

typealias T = Common.Value;
#include "lib/team.slang"

// States in memory.
struct Series<D : IDtype> {
  Memory<D> values;
  Memory<I64> indices;  // if null, each element's position

  State load(uint place, uint position) {
    let index = Indexed && !indices.isNull ? uint(indices.load(place)) : position;
    return State(values.load(place).to<T>(), T(0), T(0), index);
  }

  void store(uint place, State state) {
    values.store(place, state.x);
    if (Indexed) indices.store(place, state.index);
  }
}

struct Args {
  Series<Common> output;
  Series<Plain<T, sizeof(T)>> totals;  // or the carries, if there is an output
  Series<In> input;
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
  State run[Run];
  var total = Reducer.identity();
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    let position = min(first + i, args.length - 1);
    run[i] = args.input.load(start + position * inner, position);
    if (Converted) run[i].x = roundTo<Common>(args.input.values.load(start + position * inner));
    total = Reducer.merge(total, run[i]);
  }

  post(lane, total);
  GroupMemoryBarrierWithGroupSync();
  for (uint step = 1; step < team; step *= 2) {
    if (member >= step) total = Reducer.merge(posted(lane - step * spacing), total);
    GroupMemoryBarrierWithGroupSync();
    post(lane, total);
    GroupMemoryBarrierWithGroupSync();
  }
  if (line >= args.lines) return;
  let ownTotal = (outer * args.parts + part) * inner + column;
  if (args.output.values.isNull) {
    if (member == team - 1) args.totals.store(ownTotal, total);
    return;
  }

  var state = Reducer.identity();
  if (part > 0) state = args.totals.load(ownTotal - inner, 0);
  if (member > 0) state = Reducer.merge(state, posted(lane - spacing));
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    state = Reducer.merge(state, run[i]);
    if (first + i < args.length) args.output.store(start + (first + i) * inner, state);
  }
}
