// Hurwitz's zeta function, polygamma, and the incomplete gamma functions.

// B_2k, from k = 7 down.
static const Real Bernoulli[7] = {
  Real(7.0l / 6), Real(-691.0l / 2730), Real(5.0l / 66), Real(-1.0l / 30), Real(1.0l / 42), Real(-1.0l / 30), Real(1.0l / 6)
};

// The sum of (q + k)^-s over k >= 0, for q > 0: its first terms, then Euler and Maclaurin's formula.
Real positiveZeta(Real s, Real q) {
  static const int Direct = Double ? 12 : 5;
  let a = q + Direct;
  Real series = 0;
  [ForceUnroll]
  for (int k = 7; k > 0; k--) {
    series = (series * (s + Real(2 * k - 1)) * (s + Real(2 * k)) + Bernoulli[7 - k]) * over(1, a * a * Real(2 * k * (2 * k - 1)));
  }
  Real sum = 0;
  for (int k = Direct; k >= 0; k--) {
    let power = math::pow(q + Real(k), k == Direct ? 1 - s : -s);
    if (power != 0) sum += k == Direct ? power * (over(1, s - 1) + over(0.5, a) + s * series) : power;
  }
  return sum;
}

// For a negative q, the terms before the first positive one are (-1)^s times a difference of two such sums.
public Real zeta(Real s, Real q) {
  if (s <= 1) return s == 1 ? infinity() : notANumber();
  if (q <= 0 && isWhole(q)) return infinity();
  if (q < 0 && !isWhole(s)) return notANumber();
  let first = q < 0 ? q - math::floor(q) : q;
  Real sum = 0;
  for (int part = q < 0 ? 2 : 0; part >= 0; part--) {
    let sign = part == 0 ? 1 : part == 1 ? alternating(s) : -alternating(s);
    sum += sign * positiveZeta(s, part == 0 ? first : part == 1 ? math::ceil(q) - q : 1 - q);
  }
  return sum;
}

// For n > 0.
public Real polygamma(Real n, Real x) {
  Real factorial = 1;
  for (Real k = 2; k <= n && math::isFinite(factorial); k += 1) factorial *= k;
  // Halfway between two poles, the large terms of an even order cancel in pairs. These are the ones that are left.
  let mirrored = x < 0 && alternating(n) > 0 && x - math::floor(x) == 0.5;
  return -alternating(n) * factorial * zeta(n + 1, mirrored ? 1 - x : x);
}

// r - 1 - ln(r) for r = x / a, without cancelling near 1: ln(r) = 2 atanh(s), with s = (x - a) / (x + a).
Real deviation(Real a, Real x) {
  let excess = over(x - a, a);
  if (math::abs(excess) > 0.5) return excess - math::log(over(x, a));
  let s = over(excess, 2 + excess);
  Real series = 0;
  for (int k = Double ? 35 : 17; k >= 3; k -= 2) series = series * s * s + over(1, Real(k));
  return s * (excess - 2 * s * s * series);
}

// x^a e^-x / gamma(a + 1). For a large a, Stirling's series takes out what would cancel.
Real poissonWeight(Real a, Real x) {
  if (a < (Double ? 10 : 4)) return math::exp(a * math::log(x) - x - math::logGamma(a + 1));
  Real series = 0;
  [ForceUnroll]
  for (int k = 7; k > 0; k--) series = over(series, a * a) + Bernoulli[7 - k] / Real(2 * k * (2 * k - 1));
  return math::exp(-a * deviation(a, x) - over(series, a)) * math::rsqrt(2 * Pi * a);
}

// The regularised P(a, x), or with `upper` 1 - P.
public Real incompleteGamma(Real a, Real x, bool upper) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || math::isInfinite(a)))) return notANumber();
  if (x == 0 || math::isInfinite(a)) return upper ? 1 : 0;
  if (a == 0 || math::isInfinite(x)) return upper ? 0 : 1;
  // The two methods below take about 8 sqrt(a) steps. Past this, the first terms of Temme's expansion are exact.
  if (a > (Double ? 1e6 : 1e3)) {
    let eta = math::copySign(math::sqrt(2 * deviation(a, x)), x - a);
    let e = math::maximum(math::minimum(eta, Real(1)), Real(-1));
    let first = Real(-1.0l / 3) + e * (Real(1.0l / 12) + e * (Real(-2.0l / 135) + e * (Real(1.0l / 864) + e / 2835)));
    let rest = math::exp(-a * eta * eta / 2) * math::rsqrt(2 * Pi * a) * (first - over(1, 540 * a));
    return math::erfc((upper ? eta : -eta) * math::sqrt(a / 2)) / 2 + (upper ? rest : -rest);
  }
  let bySeries = x < a + 1;
  Real result = 1;
  if (bySeries) {
    Real term = 1;
    for (Real k = 1; term > Epsilon * result; k += 1) {
      term *= over(x, a + k);
      result += term;
    }
  } else {
    // Legendre's continued fraction, summed by Steed's method.
    var d = over(1, x + 1 - a);
    var term = a * d;
    result = term;
    for (Real k = 1; math::abs(term) > Epsilon * result; k += 1) {
      let numerator = k * (k - a) * d;
      d = over(1, x + 2 * k + 1 - a - numerator);
      term *= numerator * d;
      result += term;
    }
  }
  result = math::minimum(result * poissonWeight(a, x), Real(1));
  return bySeries == upper ? 1 - result : result;
}
