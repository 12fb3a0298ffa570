// The tails of the normal distribution.

// e^(x^2) erfc(x). Beyond 3, by Laplace's continued fraction.
public Real erfcx(Real x) {
  if (!(x > 3)) return math::exp(x * x) * math::erfc(x);
  var fraction = x;
  for (int k = Double ? 40 : 12; k > 0; k--) fraction = x + over(0.5 * Real(k), fraction);
  return over(Real(0.56418958354775628695l), fraction);
}

public Real logNdtr(Real x) {
  let t = x * SqrtHalf;
  return x < -1 ? math::log(erfcx(-t) / 2) - t * t : math::log1p(-math::erfc(t) / 2);
}

// In the tails, by Newton's method on the logarithm, which is concave: it closes in from outside.
public Real ndtri(Real p) {
  let tail = p < 0.5 ? p : 1 - p;
  if (!(tail < 0.25)) return math::erfinv(2 * p - 1) * (2 * SqrtHalf);
  let logarithm = math::log(tail);
  var y = -math::sqrt(-2 * logarithm);
  for (int step = 0; step < (Double ? 7 : 5) && tail > 0; step++) {
    y -= (logNdtr(y) - logarithm) * erfcx(-y * SqrtHalf) * Real(1.25331413731550025121l);
  }
  return p < 0.5 ? y : -y;
}
