// What the norms reduce.
#include "kernels/reducers/moments.slang"

struct MeanAndVariance : IReducer {
  typealias State = Moments;
  T x, eps, wantsRstd;
  State lift(uint index) { return { x, 0, 1 }; }
  Result finish(State state) {
    let variance = math::divide(state.squares, state.count);
    return { state.mean, wantsRstd == 0 ? variance : math::rsqrt(variance + eps) };
  }
}

struct GradientSums : IReducer {
  typealias State = Totals;
  T dy, x, mean, rstd;
  State lift(uint index) { return { dy, dy * ((x - mean) * rstd) }; }
  Result finish(State state) { return { state.first, state.second }; }
}

struct GradientMoment : IReducer {
  typealias State = Total;
  T dy, x, rstd;
  State lift(uint index) { return { dy * (x * rstd) }; }
  Result finish(State state) { return { state.value }; }
}
