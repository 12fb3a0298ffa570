// Exponentials, logarithms, powers and what is made of them.

// Past this, e^x is 0 or infinite.
static const Real ExpLimit = Real(Bias + MantissaBits + 3) * 0.7;

// e^(x + tail) = 2^n (1 + result), by a series in what is left of x after n ln 2. x is within ExpLimit, and n is the low
// bits of `shifted`.
Real boundedExp(Real x, Real tail, out Real shifted) {
  shifted = fma(x, Log2E, 1.5 * powerOfTwo(MantissaBits));
  let whole = shifted - 1.5 * powerOfTwo(MantissaBits);
  let r = fma(whole, -Ln2Low, fma(whole, -Ln2High, x)) + tail;
  return fma(r * r, polynomial(r, ExpSeries), r);
}

Real reducedExp(Real x, Real tail, out int n) {
  let clamped = x > ExpLimit ? ExpLimit : x < -ExpLimit ? -ExpLimit : x;
  Real shifted;
  let fraction = boundedExp(clamped, clamped == x ? tail : 0, shifted);
  n = int(bitsOf(shifted) << 16) >> 16;
  return fraction;
}

Real wideExp(Real x, Real tail) {
  int n;
  let fraction = reducedExp(x, tail, n);
  return scale(1 + fraction, n);
}

public Real exp(Real x) { return wideExp(x, 0); }

public Real exp2(Real x) {
  let product = wideProduct(x, Ln2High);
  let sum = exactSum(product.high, product.low + x * Ln2Low);
  return abs(x) < 4 * Bias ? wideExp(sum.high, sum.low) : exp(x);
}

public Real expm1(Real x) {
  int n;
  let fraction = reducedExp(x, 0, n);
  if (n > MantissaBits + 2 || n < -MantissaBits - 2) return scale(1 + fraction, n) - 1;
  return x == 0 ? x : fma(fraction, powerOfTwo(n), powerOfTwo(n) - 1);
}

// A normal x = 2^n (1 + result), with 1 + result between sqrt(1/2) and sqrt(2).
Real reducedNormalLog(Real x, out Real n) {
  let bits = bitsOf(x) + (bitsOf(1) - bitsOf(SqrtHalf));
  n = Real(int(bits >> MantissaBits) - Bias);
  return realOf((bits & MantissaMask) + bitsOf(SqrtHalf)) - 1;
}

Real reducedLog(Real x, out Real n) {
  let subnormal = bitsOf(x) <= MantissaMask;
  let f = reducedNormalLog(subnormal ? Real(bitsOf(x)) : x, n);
  n -= subnormal ? Real(Bias - 1 + MantissaBits) : 0;
  return f;
}

// ln(1 + f) = 2 atanh(s) with s = f / (2 + f), and 2s = f - sf.
Real logNearOne(Real f) {
  let s = f / (2 + f);
  return f - s * (f - s * s * polynomial(s * s, LogSeries));
}

Real withLogEdges(Real x, Real ordinary) {
  if ((bitsOf(x) & ~SignMask) == 0) return -infinity();
  return signBit(x) ? notANumber() : isFinite(x) ? ordinary : x;
}

// Of 2^n (1 + f). The high part is an upper half. The inverse may be rough, since `sLow` mends it.
Wide wideLog(Real f, Real n) {
  let inverse = MantissaBits > 23 ? 1 / (2 + f) : ::rsqrt((2 + f) * (2 + f));
  let sHigh = upperHalf(f * inverse);
  let sLow = fma(-sHigh, f - upperHalf(f), fma(-sHigh, upperHalf(f), fma(-2, sHigh, f))) * inverse;
  let s = sHigh + sLow;
  let rest = fma(s * s * s, polynomial(s * s, LogSeries), fma(n, Ln2Low, 2 * sLow));
  let high = upperHalf(fma(n, Ln2High, fma(2, sHigh, rest)));
  return { high, fma(2, sHigh, fma(n, Ln2High, -high)) + rest };
}

Wide wideLog(Real x) {
  Real n;
  let f = reducedLog(x, n);
  return wideLog(f, n);
}

// y times such a logarithm.
Wide times(Wide natural, Real y) {
  return { natural.high * upperHalf(y), fma(natural.high, y - upperHalf(y), natural.low * y) };
}

public Real log(Real x) {
  Real n;
  let near = logNearOne(reducedLog(x, n));
  return withLogEdges(x, fma(n, Ln2High, fma(n, Ln2Low, near)));
}

public Real log2(Real x) {
  Real n;
  let near = logNearOne(reducedLog(x, n));
  return withLogEdges(x, fma(near, Log2E, n));
}

// In two parts, so that powers of ten give whole numbers.
public Real log10(Real x) {
  let natural = wideLog(x);
  let product = wideProduct(natural.high, Log10E[0]);
  return withLogEdges(x, product.high + (product.low + natural.low * Log10E[0] + natural.high * Log10E[1]));
}

public Real log1p(Real x) {
  let sum = 1 + x;
  if (sum == 1) return x;
  return sum > 0 && x < 4 ? log(sum) + (x - (sum - 1)) / sum : log(sum);
}

public Real pow(Real x, Real y) {
  let whole = round(y) == y;
  if (whole && y > 0 && y < 8) {  // exact whenever the result can be
    let square = x * x;
    return ((int(y) & 1) != 0 ? x : 1) * ((int(y) & 2) != 0 ? square : 1) * (y >= 4 ? square * square : 1);
  }
  // Most powers have a normal, positive base and a normal result, and need none of the care below.
  Real n, shifted;
  let f = reducedNormalLog(x, n);
  var exponent = times(wideLog(f, n), y);
  let fraction = boundedExp(exponent.high, exponent.low, shifted);
  if (bitsOf(x) - (MantissaMask + 1) < InfinityBits - (MantissaMask + 1) && ::abs(exponent.high) < Real(Bias - 3) * 0.69) {
    return realOf(bitsOf(1 + fraction) + (bitsOf(shifted) << MantissaBits));
  }

  if (y == 0 || x == 1) return 1;
  if (isNan(x) || isNan(y) || (x < 0 && isFinite(x) && !whole)) return notANumber();
  exponent = times(wideLog(abs(x)), y);
  var magnitude = wideExp(exponent.high, exponent.low);
  if (x == 0 || isInfinite(x) || isInfinite(y)) magnitude = abs(x) == 1 ? 1 : (abs(x) > 1) == (y > 0) ? infinity() : 0;
  return whole && round(y * 0.5) != y * 0.5 ? copySign(magnitude, x) : magnitude;
}

// e^x / 2, without overflowing early.
Real halfExp(Real x) {
  int n;
  let fraction = reducedExp(x, 0, n);
  return scale(1 + fraction, n - 1);
}

public Real sinh(Real x) {
  let grown = expm1(abs(x));
  return copySign(abs(x) > 20 ? halfExp(abs(x)) : 0.5 * (grown + grown / (grown + 1)), x);
}

public Real cosh(Real x) {
  let rising = halfExp(abs(x));
  return rising + 0.25 / rising;
}

public Real asinh(Real x) {
  let a = abs(x);
  return copySign(a > 1e9 ? log(a) + Ln2 : log1p(a + a * a / (1 + sqrt(1 + a * a))), x);
}

public Real acosh(Real x) {
  if (x < 1) return notANumber();
  return x > 1e9 ? log(x) + Ln2 : log1p(x - 1 + sqrt((x - 1) * (x + 1)));
}

public Real atanh(Real x) { return copySign(0.5 * log1p(divide(2 * abs(x), 1 - abs(x))), x); }

public Real logAddExp(Real a, Real b) {
  return isInfinite(a) && a == b ? a : maximum(a, b) + log1p(exp(-abs(a - b)));
}

public Real erfc(Real x) {
  let a = abs(x) > 28 ? Real(28) : abs(x);
  let square = wideProduct(a, a);
  let tail = wideExp(-square.high, -square.low) * (polynomial((a - 3) / (a + 3), ErfcFit) / (1 + 2 * a));
  return x < 0 ? 2 - tail : tail;
}

public Real erf(Real x) { return abs(x) < 0.75 ? x * polynomial(x * x, ErfSeries) : copySign(1 - erfc(abs(x)), x); }
