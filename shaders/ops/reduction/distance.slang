// The norms of x - y, and their gradients with respect to x.
#include "kernels/reducers/extreme.slang"

struct Distance0 : IReducer {
  typealias State = Total;
  T x, y;
  State lift(uint index) { return { x - y == 0 ? T(0) : T(1) }; }
  Result finish(State state) { return { state.value }; }
}

struct Distance1 : IReducer {
  typealias State = Total;
  T x, y;
  State lift(uint index) { return { math::abs(x - y) }; }
  Result finish(State state) { return { state.value }; }
}

struct Distance2 : IReducer {
  typealias State = Total;
  T x, y;
  State lift(uint index) { return { (x - y) * (x - y) }; }
  Result finish(State state) { return { math::sqrt(state.value) }; }
}

struct DistanceP : IReducer {
  typealias State = Total;
  T x, y, p, inverseP;
  State lift(uint index) { return { math::pow(math::abs(x - y), p) }; }
  Result finish(State state) { return { math::pow(state.value, inverseP) }; }
}

struct DistanceMax : IReducer {
  typealias State = LargestMagnitude;
  T x, y;
  State lift(uint index) { return { math::abs(x - y) }; }
  Result finish(State state) { return { state.value }; }
}

struct Distance2Gradient : IReducer {
  typealias State = Total;
  T x, y, grad, distance;
  State lift(uint index) { return { distance == 0 ? T(0) : grad * (x - y) / distance }; }
  Result finish(State state) { return { state.value }; }
}

struct DistancePGradient : IReducer {
  typealias State = Total;
  T x, y, grad, distance, p;
  State lift(uint index) {
    return { x == y || distance == 0 ? T(0) : (x < y ? -grad : grad) * math::pow(math::abs(x - y) / distance, p - 1) };
  }
  Result finish(State state) { return { state.value }; }
}

struct DistanceMaxGradient : IReducer {
  typealias State = Total;
  T x, y, grad, distance;
  State lift(uint index) { return { x == y || math::abs(x - y) != distance ? T(0) : x < y ? -grad : grad }; }
  Result finish(State state) { return { state.value }; }
}
