// What softmax needs of a row. A State is (the largest element, the sum of e^(element - largest)).
import lib.limits;
import lib.math;

// For x <= 0, where the hardware's error is far below the weight of the largest element.
float weightOf(float x) { return exp2(x * 1.44269502); }
double weightOf(double x) { return math::exp(x); }

// An element of +infinity makes the whole row NaN.
State weighOne(T x) { return State(x, x == lowest(x) ? T(0) : x == highest(x) ? T(asfloat(0x7fc00000)) : T(1)); }

State mergeWeights(State a, State b) {
  let ratio = a.x == b.x ? T(1) : weightOf(-math::abs(a.x - b.x));
  return State(a.x > b.x ? a.x : b.x, a.x > b.x ? fma(b.y, ratio, a.y) : fma(a.y, ratio, b.y));
}

// What is subtracted from each element. A row of -infinity gets weights of 0.
T shiftOf(T largest) { return largest == lowest(largest) ? T(0) : largest; }

// What each weight is multiplied by. Where all are 0, that gives NaN, or zeros if `safe`.
T scaleOf(T total, bool safe) { return safe && total == 0 ? T(0) : math::divide(T(1), total); }
