// Special functions, computed by iteration.

// Winitzki's approximation, good to 2e-3, then Halley's method, which cubes the error. Near 1 it solves
// erfc(y) = 1 - |x|, whose right side is exact.
public Real erfinv(Real x) {
  let size = abs(x);
  let logarithm = log1p(-size) + log1p(size);
  let middle = Real(4.3307) + 0.5 * logarithm;
  let spread = logarithm * Real(-6.8027);
  var y = size < 0.0625 ? size * Real(0.886227) : sqrt(sqrt(middle * middle + spread) - middle);
  for (int step = 0; step < (MantissaBits > 23 ? 4 : 2); step++) {
    let excess = size < 0.5 ? erf(y) - size : (1 - size) - erfc(y);
    let newton = excess * exp(y * y) * Real(0.886226925452758l);
    y -= divide(newton, 1 + y * newton);
  }
  return copySign(size < 1 ? y : realOf(size == 1 ? InfinityBits : ~SignMask), x);
}

// The modified Bessel function I0, by its series: the sum of (x/2)^2k / k!^2. No term is negative, and the sum
// converges or overflows within 500 of them.
public Real besselI0(Real x) {
  Real term = 1;
  Real sum = 1;
  for (int k = 1; k < 500 && sum + term != sum; k++) {
    let ratio = divide(x, Real(2 * k));
    term *= ratio * ratio;
    sum += term;
  }
  return sum;
}
