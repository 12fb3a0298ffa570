// Vector norms of floats.
#include "kernels/reducers/extreme.slang"

struct Norm0 : IReducer {
  typealias State = Total;
  T x;
  State lift(uint index) { return { x == 0 ? T(0) : T(1) }; }
  Result finish(State state) { return { state.value }; }
}

struct Norm1 : IReducer {
  typealias State = Total;
  T x;
  State lift(uint index) { return { math::abs(x) }; }
  Result finish(State state) { return { state.value }; }
}

struct Norm2 : IReducer {
  typealias State = Total;
  T x;
  State lift(uint index) { return { x * x }; }
  Result finish(State state) { return { math::sqrt(state.value) }; }
}

struct NormP : IReducer {
  typealias State = Total;
  T x, p, inverseP;
  State lift(uint index) { return { math::pow(math::abs(x), p) }; }
  Result finish(State state) { return { math::pow(state.value, inverseP) }; }
}

struct NormMax : IReducer {
  typealias State = LargestMagnitude;
  T x;
  State lift(uint index) { return { math::abs(x) }; }
  Result finish(State state) { return { state.value }; }
}

struct NormMin : IReducer {
  typealias State = Smallest;
  T x;
  State lift(uint index) { return { math::abs(x) }; }
  Result finish(State state) { return { state.value }; }
}
