// Radix select. From the highest digit down, a histogram of the keys that are still in question gives one more digit of
// the key that has the chosen rank. That element is written, or all up to it: unsorted, but with equal ones in order.
//
// A group does this for a whole dense row, unless rows are Split. Then it has one span, and each launch takes one
// `step`: a histogram for each digit, the tally of each span, and the writing. Every launch retraces the steps before
// it.
#include "ops/sort/keys.slang"
#include "lib/prefix.slang"

static const bool Split = given::Split;
static const uint Unroll = 4;
static const uint Bins = Radix + 1;  // the last counts NaN
static const uint TallyStep = Passes;

struct Args {
  Output<Bits> values;
  Output<I64> indices;
  Output<U32> histograms;  // [row][step][bin], zero at first
  Output<U32> tallies;     // [row][span][2]
  Input<Bits> input;
  Order order;
  Choice choice;
  uint columns;
  uint span;
  uint step;
  Divisor spans;  // in a row
}

// What is known of the chosen element.
struct Target {
  Key known;  // a mask
  Key key;
  uint rank;  // among those that tie with it in the known digits

  bool isAfter(Key other) { return (other & known) < key; }
  bool ties(Key other) { return (other & known) == key; }
}

// Positions from `first` up to `end`, in one row.
struct Span {
  Input<Bits> row;
  uint first;
  uint end;

  [ForceInline]
  Key[Unroll] keysFrom(uint position, uint stride) {
    Key keys[Unroll];
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) keys[u] = args.order.keyAt(row, min(position + u * stride, end - 1));
    return keys;
  }
}

groupshared Atomic<uint> histogram[Bins];
groupshared uint3 chosen;  // a digit, the keys before it, and those that have it

void countDigits(Span span, Target target, uint pass, uint lane) {
  histogram[lane].store(0);
  if (lane == 0) histogram[Radix].store(0);
  GroupMemoryBarrierWithGroupSync();
  uint nans = 0;
  for (var position = span.first + lane; position < span.end; position += Unroll * GroupSize) {
    let keys = span.keysFrom(position, GroupSize);
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      if (position + u * GroupSize < span.end && target.ties(keys[u])) {
        histogram[digitOf(keys[u], pass)].add(1);
        nans += Floating && keys[u] == LastKey ? 1 : 0;
      }
    }
  }
  if (nans != 0) histogram[Radix].add(nans);
  GroupMemoryBarrierWithGroupSync();
}

// False if this launch's work is done.
bool find(out Target target, Span span, uint row, uint lane) {
  target = { 0, 0, 0 };
  for (uint step = 0; step < Passes; step++) {
    let pass = Passes - 1 - step;
    let totals = args.histograms.from((row * Passes + step) * Bins);
    if (!Split || step == args.step) countDigits(span, target, pass, lane);
    if (Split && step == args.step) {
      for (var bin = lane; bin < Bins; bin += GroupSize) {
        if (histogram[bin].load() != 0) ((Atomic<uint>*)totals.addressOf(bin)).add(histogram[bin].load());
      }
      return false;
    }
    let count = Split ? totals.load(lane) : histogram[lane].load();
    if (step == 0) {
      let nans = Split ? totals.load(Radix) : histogram[Radix].load();
      target.rank = args.choice.lastRank(args.columns, args.columns - nans);
    }
    let before = prefixSum(count, lane).before;
    if (target.rank - before < count) chosen = uint3(lane, before, count);
    GroupMemoryBarrierWithGroupSync();
    let found = chosen;
    target.known |= Key(Radix - 1) << (8 * pass);
    target.key |= Key(found.x) << (8 * pass);
    target.rank -= found.y;
    // Lower digits don't matter once every tie is wanted.
    if (found.z == (args.choice.kind == Choice.UpToRank ? target.rank + 1 : 1)) break;
  }
  return !Split || args.step >= TallyStep;
}

// A tally is of the keys before the target, and of those that tie with it. This is one thread's, of its subgroup's
// span.
uint2 tally(Span span, Target target, uint lane) {
  var own = uint2(0);
  for (var position = span.first + lane % SUBGROUP_SIZE; position < span.end; position += Unroll * SUBGROUP_SIZE) {
    let keys = span.keysFrom(position, SUBGROUP_SIZE);
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      if (position + u * SUBGROUP_SIZE < span.end) {
        own += uint2(uint(target.isAfter(keys[u])), uint(target.ties(keys[u])));
      }
    }
  }
  return own;
}

// `earlier` is the tally of the row before the subgroup's span.
void write(Span span, Target target, uint2 earlier, uint row, uint lane) {
  let takesAll = args.choice.kind == Choice.UpToRank;
  var seen = earlier;
  for (var first = span.first; first < span.end; first += Unroll * SUBGROUP_SIZE) {
    let keys = span.keysFrom(first + lane % SUBGROUP_SIZE, SUBGROUP_SIZE);
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      let position = first + u * SUBGROUP_SIZE + lane % SUBGROUP_SIZE;
      let precedes = position < span.end && takesAll && target.isAfter(keys[u]);
      let ties = position < span.end && target.ties(keys[u]);
      if (Lanes.which(precedes || ties).count != 0) {
        let preceding = Lanes.which(precedes);
        let tying = Lanes.which(ties);
        let tie = seen.y + tying.countBefore(lane);
        if (precedes || (ties && (takesAll ? tie <= target.rank : tie == target.rank))) {
          let rank = precedes ? seen.x + preceding.countBefore(lane) : args.choice.rank - target.rank + tie;
          let place = takesAll ? row * (args.choice.rank + 1) + rank : row;
          args.values.storeBits(place, span.row.loadBits(position));
          args.indices.store(place, position);
        }
        seen += uint2(preceding.count, tying.count);
      }
    }
  }
}

void kernel(uint group, uint lane) {
  static_assert(GroupSize == Radix, "a thread has one bin");
  var row = group;
  let number = args.spans.split(row);
  Span span = { args.input.from(row * args.columns), number * args.span, min((number + 1) * args.span, args.columns) };
  Target target;
  if (!find(target, span, row, lane)) return;

  let share = ((span.end - span.first - 1) / GroupSize + 1) * SUBGROUP_SIZE;
  span.first += lane / SUBGROUP_SIZE * share;
  span.end = min(span.end, span.first + share);
  let own = tally(span, target, lane);
  let preceding = prefixSum(own.x, lane);
  let tying = prefixSum(own.y, lane);
  var earlier = uint2(WaveReadLaneFirst(preceding.before), WaveReadLaneFirst(tying.before));
  if (Split) {
    let tallies = args.tallies.from(2 * (group - number));
    if (args.step == TallyStep) {
      if (lane < 2) tallies.store(2 * number + lane, lane == 0 ? preceding.total : tying.total);
      return;
    }
    var others = uint2(0);
    for (var other = lane; other < number; other += GroupSize) {
      others += uint2(tallies.load(2 * other), tallies.load(2 * other + 1));
    }
    earlier += uint2(prefixSum(others.x, lane).total, prefixSum(others.y, lane).total);
  }
  let writes = (args.choice.kind == Choice.UpToRank && own.x != 0) || (own.y != 0 && earlier.y <= target.rank);
  if (Lanes.which(writes).count != 0) write(span, target, earlier, row, lane);
}
