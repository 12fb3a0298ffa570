// The largest and smallest elements, and their places. NaN beats every number.
#include "kernels/reducers/extreme.slang"

struct Max : IReducer {
  typealias State = Largest;
  T x;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { state.value }; }
}

struct Min : IReducer {
  typealias State = Smallest;
  T x;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { state.value }; }
}

struct Range : IState {
  Smallest smallest;
  Largest largest;

  static Range identity() { return { Smallest.identity(), Largest.identity() }; }
  Range merge(Range other) { return { smallest.merge(other.smallest), largest.merge(other.largest) }; }
}

struct MinMax : IReducer {
  typealias State = Range;
  T x;
  State lift(uint index) { return { Smallest(x), Largest(x) }; }
  Result finish(State state) { return { state.smallest.value, state.largest.value }; }
}

// The first of equals wins.
struct FirstExtreme<let IsMax : bool> : IState {
  T value;
  uint index;

  static This identity() { return { IsMax ? lowest(T(0)) : highest(T(0)), ~0u }; }

  This merge(This other) {
    let earlier = other.index < index;
    let beyond = IsMax ? other.value > value : other.value < value;
    let wins = math::isNan(other.value) ? !math::isNan(value) || earlier : beyond || (other.value == value && earlier);
    return { wins ? other.value : value, wins ? other.index : index };
  }
}

// For scans, which merge in order: the last of equals wins.
struct LastExtreme<let IsMax : bool> : IState {
  T value;
  uint index;

  static This identity() { return { IsMax ? lowest(T(0)) : highest(T(0)), 0 }; }

  This merge(This other) {
    return math::isNan(other.value) || (IsMax ? other.value >= value : other.value <= value) ? other : this;
  }
}

struct ArgMax : IReducer {
  typealias State = FirstExtreme<true>;
  T x;
  State lift(uint index) { return { x, index }; }
  Result finish(State state) { return { state.value, T(0), state.index }; }
}

struct ArgMin : IReducer {
  typealias State = FirstExtreme<false>;
  T x;
  State lift(uint index) { return { x, index }; }
  Result finish(State state) { return { state.value, T(0), state.index }; }
}

struct LastMax : IReducer {
  typealias State = LastExtreme<true>;
  T x;
  State lift(uint index) { return { x, index }; }
  Result finish(State state) { return { state.value, T(0), state.index }; }
}

struct LastMin : IReducer {
  typealias State = LastExtreme<false>;
  T x;
  State lift(uint index) { return { x, index }; }
  Result finish(State state) { return { state.value, T(0), state.index }; }
}
