// Bessel functions of orders 0 and 1, and Airy's.

// From here on, the terms of Hankel's expansions fall below rounding before they grow again.
static const Real Asymptotic = Double ? 20 : 9;
// Below this, the first term of each series is all.
static const Real Tiny = Real(1e-9);

// ln(x / 2) + Euler's constant.
Real logTerm(Real x) { return math::log(x) - Real(0.11593151565841244881l); }

// The sums of a_k(order) / x^k, by k modulo 4.
vector<Real, 4> hankel(Real order, Real x) {
  var sums = vector<Real, 4>(1, 0, 0, 0);
  Real term = 1;
  for (int k = 1; k < 2 * int(Asymptotic) && math::abs(term) > Epsilon; k++) {
    term *= over(4 * order * order - Real((2 * k - 1) * (2 * k - 1)), Real(8 * k) * x);
    sums += select(int4(0, 1, 2, 3) == k % 4, vector<Real, 4>(term), vector<Real, 4>(0));
  }
  return sums;
}

// P cos(x - pi/4) - Q sin(x - pi/4) and P sin(x - pi/4) + Q cos(x - pi/4), times sqrt(2).
vector<Real, 2> waves(Real order, Real x) {
  let sums = hankel(order, x);
  let p = sums.x - sums.z;
  let q = sums.y - sums.w;
  Real sine, cosine;
  math::sinCos(x, sine, cosine);
  return vector<Real, 2>(p * (cosine + sine) - q * (sine - cosine), p * (sine - cosine) + q * (cosine + sine));
}

// J and Y, for x >= 0. Miller's recurrence gives every J_k up to one factor, which J_0 + 2 sum J_2k = 1 settles.
// Neumann's series then gives Y_0, and its derivative Y_1.
vector<Real, 2> cylinder(int order, Real x) {
  if (!(x < Asymptotic)) {
    let both = waves(order, x) * math::rsqrt(Pi * x);
    return order == 0 ? both : vector<Real, 2>(both.y, -both.x);
  }
  if (x < Tiny) return order == 0 ? vector<Real, 2>(1, 2 / Pi * logTerm(x)) : vector<Real, 2>(x / 2, over(-2 / Pi, x));
  Real even = 1;
  Real odd = 0;
  var sums = vector<Real, 3>(0);  // of J_2k, (-1)^k J_2k / k and (-1)^k (J_2k-1 - J_2k+1) / k
  for (int k = int(x) + (Double ? 14 : 6); k > 0; k--) {
    let lower = over(Real(4 * k), x) * even - odd;
    let weight = over(Real(1 - k % 2 * 2), Real(k));
    sums += vector<Real, 3>(even, weight * even, weight * (lower - odd));
    odd = lower;
    even = over(Real(4 * k - 2), x) * odd - even;
    let shrink = over(1, math::abs(even) + math::abs(odd));
    even *= shrink;
    odd *= shrink;
    sums *= shrink;
  }
  let neumann = order == 0 ? logTerm(x) * even - 2 * sums.y : logTerm(x) * odd - over(even, x) + sums.z;
  return vector<Real, 2>(order == 0 ? even : odd, 2 / Pi * neumann) * over(1, even + 2 * sums.x);
}

public Real besselJ(int order, Real x) { return cylinder(order, math::abs(x)).x * (order == 1 && x < 0 ? -1 : 1); }
public Real besselY(int order, Real x) { return x < 0 ? notANumber() : cylinder(order, math::abs(x)).y; }

// e^-|x| I(x).
public Real scaledI(int order, Real x) {
  let a = math::abs(x);
  Real size;
  if (a < Asymptotic) {
    var term = order == 0 ? Real(1) : a / 2;
    size = term;
    for (int k = 1; term > Epsilon * size; k++) {
      term *= over(a * a, Real(4 * k * (k + order)));
      size += term;
    }
    size *= math::exp(-a);
  } else {
    let sums = hankel(order, a);
    size = (sums.x - sums.y + sums.z - sums.w) * math::rsqrt(a) * Real(0.39894228040143267794l);
  }
  return order == 0 ? size : math::copySign(size, x);
}

public Real besselI(int order, Real x) { return scaledI(order, x) * math::exp(math::abs(x)); }

// e^x K(x), the integral of e^(x - x cosh t) cosh(order t) over t > 0, on which the trapezoid rule converges
// exponentially.
public Real scaledK(Real order, Real x) {
  if (!(x >= Tiny)) return x < 0 ? notANumber() : order == 0 ? -logTerm(math::abs(x)) : over(1, math::abs(x));
  if (math::isInfinite(x)) return 0;
  let step = 0.5 * math::rsqrt(6.25 + x);
  Real sum = 0.5;
  Real term = 1;
  for (int k = 1; term > Epsilon * sum; k++) {
    let rise = math::sinh(Real(k) * step / 2);
    term = math::exp(x * rise * rise * -2) * math::cosh(order * Real(k) * step);
    sum += term;
  }
  return sum * step;
}

public Real besselK(Real order, Real x) { return scaledK(order, x) * math::exp(-x); }

// Far from 0 it is a Bessel function of order 1/3. Nearer, Taylor's series carries y'' = x y from 0 in short steps.
public Real airy(Real x) {
  if (!math::isFinite(x)) return notANumber();
  let root = math::sqrt(math::abs(x));
  let zeta = over(2 * math::abs(x) * root, 3);
  if (x > 1) return besselK(Real(1.0l / 3), zeta) * root * Real(0.18377629847393068317l);
  if (zeta >= Asymptotic) return waves(Real(1.0l / 3), zeta).x * math::rsqrt(2 * Pi * root);
  let steps = int(math::abs(x) * 2) + 1;
  let h = over(x, Real(steps));
  var value = Real(0.35502805388781723926l);
  var rise = Real(-0.25881940379280679840l) * h;  // the slope, times h
  for (int step = 0; step < steps; step++) {
    var terms = vector<Real, 3>(0, value, rise);
    value += rise;
    for (int k = 2; k < (Double ? 26 : 15); k++) {
      terms = vector<Real, 3>(terms.yz, over(h * h * h * (Real(step) * terms.y + terms.x), Real(k * (k - 1))));
      value += terms.z;
      rise += Real(k) * terms.z;
    }
  }
  return value;
}
