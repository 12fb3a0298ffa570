// The weights of softmax, e^(element - the row's largest).
import lib.limits;
import lib.math;

// For x <= 0, where the hardware's error is far below the weight of the largest element.
float weightOf(float x) { return exp2(x * 1.44269502); }
double weightOf(double x) { return math::exp(x); }

// What is subtracted from each element. A row of -infinity gets weights of 0.
T shiftOf(T largest) { return largest == lowest(largest) ? T(0) : largest; }

// What each weight is multiplied by. Where all are 0, that gives NaN, or zeros if `safe`.
T scaleOf(T total, bool safe) { return safe && total == 0 ? T(0) : math::divide(T(1), total); }
