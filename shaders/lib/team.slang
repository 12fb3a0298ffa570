// Combines values across a team of a group's threads. It is included, not imported: it needs GroupSize, the
// compute type T, how many of a State's numbers are in use (Fields), and whether its index is (Indexed).

// A partial result.
struct State {
  T x, y, z;
  uint index;

  __init(State other) { this = other; }
  __init(T x, T y = T(0), T z = T(0), uint index = 0) {
    this.x = x;
    this.y = y;
    this.z = z;
    this.index = index;
  }
}

interface IMerge {
  static State merge(State a, State b);
}

groupshared T postedNumbers[Fields][GroupSize];
groupshared uint postedIndices[Indexed ? GroupSize : 1];

void post(uint lane, State state) {
  postedNumbers[0][lane] = state.x;
  if (Fields > 1) postedNumbers[1 % Fields][lane] = state.y;
  if (Fields > 2) postedNumbers[2 % Fields][lane] = state.z;
  if (Indexed) postedIndices[lane] = state.index;
}

State posted(uint lane) {
  return State(postedNumbers[0][lane], Fields > 1 ? postedNumbers[1 % Fields][lane] : T(0),
               Fields > 2 ? postedNumbers[2 % Fields][lane] : T(0), Indexed ? postedIndices[lane] : 0);
}

T shuffle(T value, uint source) {
  var bits = uint64_t(WaveReadLaneAt(uint(value.toBits()), source));
  if (sizeof(T) >= 8) bits |= uint64_t(WaveReadLaneAt(uint(value.toBits() >> 32), source)) << 32;
  if (sizeof(T) < 16) return T.fromBits(bits);
  let high = WaveReadLaneAt(uint2(uint(value.highBits()), uint(value.highBits() >> 32)), source);
  return T.fromBits(bits, uint64_t(high.y) << 32 | high.x);
}

State shuffle(State state, uint source) {
  return State(shuffle(state.x, source), Fields > 1 ? shuffle(state.y, source) : T(0),
               Fields > 2 ? shuffle(state.z, source) : T(0), Indexed ? WaveReadLaneAt(state.index, source) : 0);
}

// Gives each thread the merged states of its team: `size` lanes, `spacing` apart, both powers of two. The whole
// group must call it, with the same size and spacing. Merging must be commutative.
State mergeTeam<M : IMerge>(State own, uint lane, uint size, uint spacing = 1) {
  let extent = size * spacing;
  var state = own;
  var step = spacing;
  for (; step < min(extent, SUBGROUP_SIZE); step *= 2) {
    state = M.merge(state, shuffle(state, lane % SUBGROUP_SIZE ^ step));
  }
  if (step < extent) {
    post(lane, state);
    GroupMemoryBarrierWithGroupSync();
    let first = lane & ~(extent - step);
    state = posted(first);
    for (var other = step; other < extent; other += step) state = M.merge(state, posted(first + other));
    GroupMemoryBarrierWithGroupSync();
  }
  return state;
}
