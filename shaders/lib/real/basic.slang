// Classification, rounding and division.

static const Bits SignMask = Bits(1) << (8 * sizeof(Bits) - 1);
static const Bits MantissaMask = (Bits(1) << MantissaBits) - 1;
static const Bits InfinityBits = ~SignMask & ~MantissaMask;

Bits bitsOf(Real x) { return bit_cast<Bits>(x); }
Real realOf(Bits bits) { return bit_cast<Real>(bits); }
Real infinity() { return realOf(InfinityBits); }
Real notANumber() { return realOf(~SignMask); }
Real powerOfTwo(int n) { return realOf(Bits(n + Bias) << MantissaBits); }

// x 2^n, for n up to twice the range of exponents.
Real scale(Real x, int n) { return x * powerOfTwo(n >> 1) * powerOfTwo(n - (n >> 1)); }

// |x| = significand 2^exponent.
void decompose(Real x, out uint64_t significand, out int exponent) {
  let field = int((bitsOf(x) & ~SignMask) >> MantissaBits);
  significand = bitsOf(x) & MantissaMask | (field == 0 ? 0 : MantissaMask + 1);
  exponent = max(field, 1) - Bias - MantissaBits;
}

// Coefficients from the constant up.
[ForceInline]
Real polynomial<let N : int>(Real x, Real coefficients[N]) {
  var sum = coefficients[N - 1];
  [ForceUnroll]
  for (int i = N - 2; i >= 0; i--) sum = fma(sum, x, coefficients[i]);
  return sum;
}

public bool isNan(Real x) { return (bitsOf(x) & ~SignMask) > InfinityBits; }
public bool isInfinite(Real x) { return (bitsOf(x) & ~SignMask) == InfinityBits; }
public bool isFinite(Real x) { return (bitsOf(x) & ~SignMask) < InfinityBits; }
public bool signBit(Real x) { return (bitsOf(x) & SignMask) != 0; }
public Real abs(Real x) { return realOf(bitsOf(x) & ~SignMask); }
public Real negate(Real x) { return realOf(bitsOf(x) ^ SignMask); }
public Real copySign(Real x, Real sign) { return realOf(bitsOf(x) & ~SignMask | bitsOf(sign) & SignMask); }

// Both pass NaN on.
public Real minimum(Real a, Real b) { return isNan(b) || b < a ? b : a; }
public Real maximum(Real a, Real b) { return isNan(b) || b > a ? b : a; }

// Ties go to the even neighbour.
public Real round(Real x) {
  let whole = powerOfTwo(MantissaBits);
  return abs(x) < whole ? copySign(abs(x) + whole - whole, x) : x;
}

public Real floor(Real x) { return round(x) > x ? copySign(round(x) - 1, x) : round(x); }
public Real ceil(Real x) { return negate(floor(negate(x))); }
public Real trunc(Real x) { return copySign(floor(abs(x)), x); }

// A GPU's quotients and roots may be off by two units in the last place. A step of Newton's method mends them.
public Real divide(Real a, Real b) {
  let rough = a / b;
#if IEEE_DIVISION
  return rough;
#else
  let refined = fma(fma(-rough, b, a), 1 / b, rough);
  return isFinite(refined) && rough != 0 ? refined : rough;
#endif
}

public Real sqrt(Real x) {
  let rough = x < 0 ? notANumber() : ::sqrt(x);
#if IEEE_DIVISION
  return rough;
#else
  let refined = fma(fma(-rough, rough, x), 0.5 / rough, rough);
  return isFinite(refined) ? refined : rough;
#endif
}

public Real rsqrt(Real x) { return divide(Real(1), sqrt(x)); }

public Real hypot(Real a, Real b) {
  if (isInfinite(a) || isInfinite(b)) return infinity();
  let large = maximum(abs(a), abs(b));
  let n = large > powerOfTwo(Bias / 3) ? -2 * Bias / 3 : large < powerOfTwo(-Bias / 3) ? 2 * Bias / 3 : 0;
  let x = a * powerOfTwo(n);
  let y = b * powerOfTwo(n);
  return sqrt(fma(x, x, y * y)) * powerOfTwo(-n);
}

// Exact, by long division of the significands.
public Real fmod(Real a, Real b) {
  if (!isFinite(a) || isNan(b) || abs(b) == 0) return notANumber();
  if (abs(a) < abs(b)) return a;
  uint64_t rest, divisor;
  int exponent, target;
  decompose(a, rest, exponent);
  decompose(b, divisor, target);
  do {
    let step = min(exponent - target, 63 - MantissaBits);
    rest = (rest << step) % divisor;
    exponent -= step;
  } while (exponent > target);
  return copySign(scale(Real(rest), target), a);
}

public Real remainder(Real a, Real b) {
  let rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

public Real truncDivide(Real a, Real b) { return trunc(divide(a, b)); }

// As Python's `//`: consistent with `remainder`, which floor(a / b) is not.
public Real floorDivide(Real a, Real b) {
  if (b == 0) return divide(a, b);
  let rest = fmod(a, b);
  let quotient = divide(a - rest, b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (quotient == 0) return copySign(Real(0), divide(a, b));
  return floor(quotient) + (quotient - floor(quotient) > 0.5 ? 1 : 0);
}

// A number carried in two parts, for twice the precision. No step counts on a fused multiply-add.
struct Wide {
  Real high;
  Real low;
}

Wide exactSum(Real a, Real b) {
  let sum = a + b;
  let fromB = sum - a;
  return { sum, (a - (sum - fromB)) + (b - fromB) };
}

// The product of two such halves is exact.
Real upperHalf(Real x) { return realOf(bitsOf(x) & ~((Bits(1) << (MantissaBits / 2 + 1)) - 1)); }

Wide wideProduct(Real a, Real b) {
  let aHigh = upperHalf(a);
  let aLow = a - aHigh;
  let bHigh = upperHalf(b);
  let bLow = b - bHigh;
  return { a * b, aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow };
}
