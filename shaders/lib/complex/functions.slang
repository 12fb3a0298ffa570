// The `math::` functions of complex numbers. The sign of a zero picks the side of a branch cut, as in C. The inverse
// functions follow Kahan's "Branch cuts for complex elementary functions".

namespace math {

public bool isNan(Complex z) { return isNan(z.re) || isNan(z.im); }
public Complex conj(Complex z) { return Complex(z.re, negate(z.im)); }
public Complex negate(Complex z) { return -z; }
public Real abs(Complex z) { return hypot(z.re, z.im); }
public Real angle(Complex z) { return atan2(z.im, z.re); }

Complex timesI(Complex z) { return Complex(negate(z.im), z.re); }
Complex overI(Complex z) { return Complex(z.im, negate(z.re)); }

// A product in which an exact zero beats infinity and NaN.
Real weighted(Real weight, Real x) { return weight == 0 ? (signBit(x) ? negate(weight) : weight) : weight * x; }

public Complex sign(Complex z) {
  let size = abs(z);
  return size == 0 ? Complex(0) : Complex(divide(z.re, size), divide(z.im, size));
}

// Smith's method, which squares nothing and so doesn't overflow early.
public Complex divide(Complex a, Complex b) {
  let turned = abs(b.re) < abs(b.im);
  let top = turned ? overI(a) : a;
  let bottom = turned ? overI(b) : b;
  let ratio = bottom.im == 0 ? Real(0) : divide(bottom.im, bottom.re);
  let size = bottom.re == 0 ? Real(0) : fma(bottom.im, ratio, bottom.re);
  return Complex(divide(fma(top.im, ratio, top.re), size), divide(fma(-top.re, ratio, top.im), size));
}

public Complex sqrt(Complex z) {
  if (isInfinite(z.im)) return Complex(abs(z.im), z.im);
  let huge = maximum(abs(z.re), abs(z.im)) > 1e30;
  let small = z.scaled(huge ? Real(0.25) : Real(1));
  let larger = sqrt(0.5 * (abs(small.re) + abs(small))) * (huge ? 2 : 1);
  let smaller = larger == 0 ? Real(0) : divide(abs(z.im), 2 * larger);
  return z.re < 0 ? Complex(smaller, copySign(larger, z.im)) : Complex(larger, copySign(smaller, z.im));
}

public Complex rsqrt(Complex z) { return divide(Complex(1), sqrt(z)); }

// cos x + i sin x.
public Complex phase(Real x) {
  Real sine, cosine;
  sinCos(x, sine, cosine);
  return Complex(cosine, sine);
}

// size^2 (cos angle + i sin angle). The product may be finite where size^2 is not.
Complex fromRoot(Real size, Real angle) {
  if (size == 0 && !isFinite(angle)) return Complex(0);
  let unit = phase(angle);
  return Complex(unit.re * size * size, weighted(weighted(unit.im, size), size));
}

public Complex exp(Complex z) {
  if (z.re > 80 || isInfinite(z.re)) return fromRoot(exp(0.5 * z.re), z.im);
  let size = exp(z.re);
  let unit = phase(z.im);
  return Complex(unit.re * size, weighted(unit.im, size));
}

public Complex exp2(Complex z) { return exp(z.scaled(Real(0.6931471805599453l))); }

// cos y - 1 = -2 sin^2(y / 2).
public Complex expm1(Complex z) {
  let half = phase(0.5 * z.im);
  let fall = 2 * half.im * half.im;
  return Complex(expm1(z.re) * (1 - fall) - fall, exp(z.re) * (2 * half.im * half.re));
}

// `excess` is |z|^2 - 1, which near the unit circle knows more than |z| does.
Complex logOf(Complex z, Real excess) { return Complex(abs(excess) < 0.5 ? 0.5 * log1p(excess) : log(abs(z)), angle(z)); }

public Complex log(Complex z) {
  let larger = maximum(abs(z.re), abs(z.im));
  let smaller = minimum(abs(z.re), abs(z.im));
  return logOf(z, fma(larger - 1, larger + 1, smaller * smaller));
}

public Complex log1p(Complex z) { return logOf(Complex(1 + z.re, z.im), fma(z.re, 2 + z.re, z.im * z.im)); }
public Complex log2(Complex z) { return log(z).scaled(Real(1.4426950408889634l)); }
public Complex log10(Complex z) { return log(z).scaled(Real(0.4342944819032518l)); }
public Complex pow(Complex z, Complex w) { return exp(w * log(z)); }

public Complex logAddExp(Complex a, Complex b) {
  let larger = a.re < b.re ? b : a;
  let smaller = a.re < b.re ? a : b;
  return smaller.re == lowest(a).re ? larger : larger + log1p(exp(smaller - larger));
}

public Complex sinh(Complex z) {
  let unit = phase(z.im);
  return Complex(weighted(sinh(z.re), unit.re), weighted(unit.im, cosh(z.re)));
}

public Complex cosh(Complex z) {
  let unit = phase(z.im);
  return Complex(unit.re * cosh(z.re), z.re == 0 ? weighted(z.re, unit.im) : weighted(unit.im, sinh(z.re)));
}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y).
public Complex tanh(Complex z) {
  if (abs(z.re) > 20 && !isFinite(z.im)) return Complex(copySign(Real(1), z.re));
  let unit = phase(z.im);
  let s = sinh(z.re);
  let size = fma(s, s, unit.re * unit.re);
  let re = abs(z.re) > 20 ? copySign(Real(1), z.re) : divide(s * sqrt(fma(s, s, Real(1))), size);
  return Complex(re, z.im == 0 ? z.im : divide(unit.im * unit.re, size));
}

public Complex sin(Complex z) { return overI(sinh(timesI(z))); }
public Complex cos(Complex z) { return cosh(timesI(z)); }
public Complex tan(Complex z) { return overI(tanh(timesI(z))); }
public Complex sigmoid(Complex z) { return divide(Complex(1), 1 + exp(-z)); }

public Complex sinc(Complex z) {
  let turned = z.scaled(Real(3.141592653589793l));
  return z == 0 ? Complex(1) : divide(sin(turned), turned);
}

// asin z = atan2(opposite, adjacent) + i height.
struct Arc {
  Real opposite, adjacent, height;

  __init(Complex z) {
    let below = sqrt(Complex(1 - z.re, negate(z.im)));
    let above = sqrt(Complex(1 + z.re, z.im));
    let infinite = isInfinite(z.re) || isInfinite(z.im);
    opposite = z.re;
    adjacent = infinite ? abs(z.im) : below.re * above.re - below.im * above.im;
    height = infinite ? copySign(abs(z), z.im) : asinh(below.re * above.im - below.im * above.re);
  }
}

public Complex asin(Complex z) {
  let arc = Arc(z);
  return Complex(atan2(arc.opposite, arc.adjacent), arc.height);
}

public Complex acos(Complex z) {
  let arc = Arc(z);
  return Complex(atan2(arc.adjacent, arc.opposite), negate(arc.height));
}

public Complex asinh(Complex z) { return asin(z.swapped()).swapped(); }

public Complex acosh(Complex z) {
  let arc = acos(z);
  return Complex(abs(arc.im), copySign(arc.re, z.im));
}

public Complex atanh(Complex z) {
  let x = abs(z.re);
  if (x > 1e18 || abs(z.im) > 1e18) return Complex(copySign(Real(0), z.re), copySign(Real(1.5707963267948966l), z.im));
  let re = 0.25 * log1p(divide(4 * x, fma(1 - x, 1 - x, z.im * z.im)));
  return Complex(copySign(re, z.re), 0.5 * atan2(2 * z.im, (1 - x) * (1 + x) - z.im * z.im));
}

public Complex atan(Complex z) { return atanh(z.swapped()).swapped(); }

// Exact at both ends.
public Complex lerp(Complex start, Complex end, Complex weight) {
  let early = weight.re * weight.re + weight.im * weight.im < 0.25;
  return fma(early ? weight : weight - 1, end - start, early ? start : end);
}

}
