// Orthogonal polynomials, by their recurrences. As on the CPU, a degree is truncated, and a negative one gives 0.

// The manifest refuses a degree above this for the families that have no closed form.
public bool isTooSlow(Real degree) { return degree > 10000; }

// p_0 = 1, p_1 = `first`, p_k+1 = 2 x p_k - p_k-1. That is T_n + (first - x) U_n-1, which high degrees use.
public Real chebyshev(Real x, Real degree, Real first) {
  let n = math::trunc(degree);
  if (!(n > 0)) return n == 0 ? 1 : 0;
  if (math::abs(x) == 1) return (x < 0 ? alternating(n) : 1) * (1 + n * (first * x - 1));
  if (n > 64 && math::abs(x) < 1) {
    let angle = math::acos(x);
    return math::cos(n * angle) + (first - x) * over(math::sin(n * angle), math::sin(angle));
  }
  if (n > 64) {
    let rate = math::acosh(math::abs(x));
    let slope = over((first - x) * math::tanh(n * rate), math::copySign(math::sinh(rate), x));
    return (x < 0 ? alternating(n) : 1) * math::cosh(n * rate) * (1 + slope);
  }
  var pair = vector<Real, 2>(1, first);
  for (int k = 1; k < int(n); k++) pair = vector<Real, 2>(pair.y, 2 * x * pair.y - pair.x);
  return pair.y;
}

// p_k+1 = scale (x p_k - k p_k-1): the physicists' with a scale of 2, the probabilists' with 1. The CPU gives up at
// the same degree.
public Real hermite(Real x, Real degree, Real scale) {
  if (degree >= (Double ? 513 : 129)) return notANumber();
  var pair = vector<Real, 2>(0, degree > -1 ? 1 : 0);
  for (Real k = 0; k + 1 <= degree; k += 1) pair = vector<Real, 2>(pair.y, scale * (x * pair.y - k * pair.x));
  return pair.y;
}

public Real laguerre(Real x, Real degree) {
  var pair = vector<Real, 2>(0, degree > -1 ? 1 : 0);
  for (Real k = 0; k + 1 <= degree && !isTooSlow(degree); k += 1) {
    pair = vector<Real, 2>(pair.y, over((2 * k + (1 - x)) * pair.y - k * pair.x, k + 1));
  }
  return pair.y;
}

public Real legendre(Real x, Real degree) {
  var pair = vector<Real, 2>(0, degree > -1 ? 1 : 0);
  for (Real k = 0; k + 1 <= degree && !isTooSlow(degree); k += 1) {
    pair = vector<Real, 2>(pair.y, over((2 * k + 1) * x * pair.y - k * pair.x, k + 1));
  }
  return pair.y;
}
