#include "kernels/reducers/moments.slang"

// The variance or its root, and the mean, which of no elements is NaN.
struct Variance : IReducer {
  typealias State = Moments;
  T x, freedom, wantsRoot;
  State lift(uint index) { return { x, 0, 1 }; }
  Result finish(State state) {
    let variance = math::divide(state.squares, freedom);
    return { wantsRoot == 0 ? variance : math::sqrt(variance), state.count == 0 ? state.squares / state.count : state.mean };
  }
}
