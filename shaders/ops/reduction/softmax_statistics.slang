// What softmax needs of a row that does not fit in registers.
#include "ops/reduction/weights.slang"

struct Weights : IState {
  T largest;
  T total;

  static Weights identity() { return { lowest(T(0)), 0 }; }

  Weights merge(Weights other) {
    let ratio = largest == other.largest ? T(1) : weightOf(-math::abs(largest - other.largest));
    let leads = largest > other.largest;
    return { leads ? largest : other.largest, leads ? fma(other.total, ratio, total) : fma(total, ratio, other.total) };
  }
}

// An element of +infinity makes the whole row NaN.
struct SoftmaxStatistics : IReducer {
  typealias State = Weights;
  T x, wantsLog, safe;
  State lift(uint index) { return { x, x == lowest(x) ? T(0) : x == highest(x) ? T(asfloat(0x7fc00000)) : T(1) }; }
  Result finish(State state) {
    return { shiftOf(state.largest), wantsLog == 1 ? math::log(state.total) : scaleOf(state.total, safe == 1) };
  }
}
