static const Real Pi = Real(3.14159265358979323846l);
static const Real SqrtHalf = Real(0.70710678118654752440l);
static const Real Epsilon = Double ? Real(1.1e-16l) : Real(6e-8);

Real infinity() { return Real(asfloat(0x7f800000)); }
Real notANumber() { return Real(asfloat(0x7fc00000)); }
Real over(Real a, Real b) { return math::divide(a, b); }
bool isWhole(Real x) { return x == math::floor(x); }
// (-1)^n, for a whole n.
Real alternating(Real n) { return isWhole(n / 2) ? 1 : -1; }
