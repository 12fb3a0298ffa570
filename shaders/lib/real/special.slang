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
  return copySign(size < 1 ? y : size == 1 ? infinity() : notANumber(), x);
}

// B_2k / 2k and B_2k / (2k (2k - 1)), for Stirling's series. It is exact to rounding from StirlingStart on, and
// smaller arguments are raised to there by gamma(x + 1) = x gamma(x).
static const Real DigammaSeries[7] = {
  Real(1.0l / 12), Real(-1.0l / 120), Real(1.0l / 252), Real(-1.0l / 240), Real(1.0l / 132), Real(-691.0l / 32760),
  Real(1.0l / 12)
};
static const Real LogGammaSeries[7] = {
  Real(1.0l / 12), Real(-1.0l / 360), Real(1.0l / 1260), Real(-1.0l / 1680), Real(1.0l / 1188),
  Real(-691.0l / 360360), Real(1.0l / 156)
};
static const int StirlingStart = MantissaBits > 23 ? 10 : 4;

// Below 0, by gamma(x) gamma(-x) = -pi / (x sin(pi x)).
public Real logGamma(Real x) {
  if (isInfinite(x)) return abs(x);
  if (x == 1 || x == 2) return 0;
  var z = abs(x);
  Real product = 1;
  for (int step = 0; step < StirlingStart && z < StirlingStart; step++, z += 1) product *= z;
  let inverse = divide(Real(1), z);
  let series = Real(0.4189385332046728l) + inverse * polynomial(inverse * inverse, LogGammaSeries);
  let result = (z - 0.5) * (log(z) - 1) + series - log(product);
  return x < 0 ? -log(-x) - log(abs(sin(Pi * (x - round(x)))) / Pi) - result : result;
}

// Below 0, by digamma(x) = digamma(1 - x) - pi / tan(pi x).
public Real digamma(Real x) {
  if (x < 0 && x == round(x)) return notANumber();
  var z = x < 0 ? 1 - x : x;
  var sum = x < 0 ? divide(Pi, tan(Pi * (x - round(x)))) : Real(0);
  for (int step = 0; step < StirlingStart && z < StirlingStart; step++, z += 1) sum += divide(Real(1), z);
  let inverse = divide(Real(1), z);
  return log(z) - inverse * (0.5 + inverse * polynomial(inverse * inverse, DigammaSeries)) - sum;
}
