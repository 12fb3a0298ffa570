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
    return stateOf(values.load(place), place, position, convert);
  }

  Accumulator stateOf(D.Value value, uint place, uint position, bool convert) {
    let index = Indexed && !indices.isNull ? uint(indices.load(place)) : position;
    return lift(convert ? roundTo<Common>(value) : value.to<T>(), index);
  }

  // A run of adjacent elements moves in packs of so many, if it is aligned.
  static const uint PerPack = Run * D.size > 16 ? 16 / D.size : Run;
  bool isAligned(uint place) { return values.misalignment(place, PerPack) == 0; }

  [ForceInline]
  Accumulator[Run] loadPacks(uint place, uint position) {
    Accumulator run[Run];
    var pack = Pack<D>();
    [ForceUnroll]
    for (uint i = 0; i < Run; i++) {
      if (i % PerPack == 0) pack = values.loadPack<PerPack>(place + i);
      run[i] = stateOf(pack.get(i % PerPack), place + i, position + i, Converted);
    }
    return run;
  }
}

Result resultOf(Accumulator state) { return makeFunctor({}, {}).finish(state); }

void store<D : IDtype>(Series<D, true> series, uint place, Result result) {
  series.values.store(place, result.first);
  if (Indexed) series.indices.store(place, result.index);
}

[ForceInline]
void storePacks(Series<Common, true> series, uint place, Result results[Run]) {
  static const uint PerPack = Series<Common, true>.PerPack;
  var pack = Pack<Common>();
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    pack.set(i % PerPack, results[i].first);
    if ((i + 1) % PerPack == 0) series.values.storePack<PerPack>(place + i + 1 - PerPack, pack);
    if (Indexed) series.indices.store(place + i, results[i].index);
  }
}

// The merged states of a team's earlier members, which are `spacing` lanes apart. The whole group must call it.
Accumulator mergeEarlier(Accumulator own, uint lane, uint team, uint spacing) {
  let extent = team * spacing;
  let near = min(extent, SUBGROUP_SIZE);  // the team's lanes in one subgroup
  var through = own;
  for (var step = spacing; step < near; step *= 2) {
    let other = shuffle(through, (lane - step) % SUBGROUP_SIZE);
    if ((lane & (near - 1)) >= step) through = other.merge(through);
  }
  var earlier = shuffle(through, (lane - spacing) % SUBGROUP_SIZE);
  if ((lane & (near - 1)) < spacing) earlier = Accumulator.identity();
  if (extent <= SUBGROUP_SIZE) return earlier;

  post(lane, through);
  GroupMemoryBarrierWithGroupSync();
  let stride = max(spacing, SUBGROUP_SIZE);
  let last = lane | (stride - spacing);  // of the team in this subgroup
  var distant = Accumulator.identity();
  for (var other = last & ~(extent - stride); other < last; other += stride) {
    distant = distant.merge(posted<Accumulator>(other));
  }
  return distant.merge(earlier);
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

  let isWhole = inner == 1 && first + Run <= args.length;
  Accumulator run[Run];
  if (isWhole && args.input.isAligned(start + first)) {
    run = args.input.loadPacks(start + first, first);
  } else {
    // Past the end the last element is read again, and reaches only results that aren't stored.
    [ForceUnroll]
    for (uint i = 0; i < Run; i++) {
      let position = min(first + i, args.length - 1);
      run[i] = args.input.load(start + position * inner, position, Converted);
    }
  }
  var total = Accumulator.identity();
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) total = total.merge(run[i]);

  var state = mergeEarlier(total, lane, team, spacing);
  if (line >= args.lines) return;
  let ownTotal = (outer * args.parts + part) * inner + column;
  if (args.output.values.isNull) {
    if (member == team - 1) store(args.totals, ownTotal, resultOf(state.merge(total)));
    return;
  }

  if (part > 0) state = args.carries.load(ownTotal - inner, 0).merge(state);
  Result results[Run];
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    state = state.merge(run[i]);
    results[i] = resultOf(state);
  }
  if (isWhole && args.output.isAligned(start + first)) return storePacks(args.output, start + first, results);
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    if (first + i < args.length) store(args.output, start + (first + i) * inner, results[i]);
  }
}
