// Combines values across a team of a group's threads. It is included, not imported: it needs GroupSize, the compute
// type T, and StateBytes, the size of the largest state that the kernel merges.
#pragma once

// A partial result: a struct of numbers.
interface IState {
  static This identity();
  This merge(This other);
}

struct Total : IState {
  T value;

  static Total identity() { return { T(0) }; }
  Total merge(Total other) { return { value + other.value }; }
}

struct Totals : IState {
  T first, second;

  static Totals identity() { return { T(0), T(0) }; }
  Totals merge(Totals other) { return { first + other.first, second + other.second }; }
}

// States travel between threads, and through memory, as words.
static const uint StateWords = StateBytes / 4;
typealias Words = uint[StateWords];

groupshared uint postedWords[StateWords][GroupSize];

[ForceInline]
void post<S : IState>(uint lane, S state) {
  static_assert(sizeof(S) <= StateBytes, "a state is larger than StateBytes");
  let words = reinterpret<Words, S>(state);
  [ForceUnroll]
  for (uint i = 0; i < sizeof(S) / 4; i++) postedWords[i][lane] = words[i];
}

[ForceInline]
S posted<S : IState>(uint lane) {
  Words words = {};
  [ForceUnroll]
  for (uint i = 0; i < sizeof(S) / 4; i++) words[i] = postedWords[i][lane];
  return reinterpret<S, Words>(words);
}

[ForceInline]
S shuffle<S : IState>(S state, uint source) {
  var words = reinterpret<Words, S>(state);
  [ForceUnroll]
  for (uint i = 0; i < sizeof(S) / 4; i++) words[i] = WaveReadLaneAt(words[i], source);
  return reinterpret<S, Words>(words);
}

// Gives each thread the merged states of its team: `size` lanes, `spacing` apart, both powers of two. The whole
// group must call it, with the same size and spacing. Merging must be commutative.
S mergeTeam<S : IState>(S own, uint lane, uint size, uint spacing = 1) {
  let extent = size * spacing;
  var state = own;
  var step = spacing;
  for (; step < min(extent, SUBGROUP_SIZE); step *= 2) state = state.merge(shuffle(state, lane % SUBGROUP_SIZE ^ step));
  if (step < extent) {
    post(lane, state);
    GroupMemoryBarrierWithGroupSync();
    let first = lane & ~(extent - step);
    state = posted<S>(first);
    for (var other = step; other < extent; other += step) state = state.merge(posted<S>(first + other));
    GroupMemoryBarrierWithGroupSync();
  }
  return state;
}
