// A complex Value. Real numbers convert to it by themselves, so that an expression written for them serves.

public struct Complex : INumber {
  public Real re;
  public Real im;

  public __init(Real re, Real im) {
    this.re = re;
    this.im = im;
  }
  public __init() { this = Complex(Real(0), Real(0)); }
  public __init(Complex other) { this = other; }
  public __init(bool x) { this = Complex(Real(x), Real(0)); }
  __implicit_conversion(600) public __init(Real x) { this = Complex(x, Real(0)); }
  __implicit_conversion(600) public __init(int x) { this = Complex(Real(x), Real(0)); }

  public static Complex of(float x) { return Complex(Real(x)); }
  public static Complex of(double x) { return Complex(Real(x)); }
  public static Complex of(int x) { return Complex(Real(x)); }
  public static Complex of(uint x) { return Complex(Real(x)); }
  public static Complex of(int64_t x) { return Complex(Real(x)); }
  public static Complex of(uint64_t x) { return Complex(Real(x)); }
  public static Complex ofParts<U : INumber>(U re, U im) { return Complex(re.to<Real>(), im.to<Real>()); }
  public U to<U : INumber>() { return U.ofParts(re, im); }
  public bool isNonzero() { return re.isNonzero() || im.isNonzero(); }

  // 64 bits hold only the real part of a pair of doubles.
  public static Complex fromBits(uint64_t bits) { return fromBits(bits, 0); }
  public static Complex fromBits(uint64_t low, uint64_t high) {
    return Complex(Real.fromBits(low), Real.fromBits(sizeof(Real) == 4 ? low >> 32 : high));
  }
  public uint64_t toBits() { return sizeof(Real) == 4 ? im.toBits() << 32 | re.toBits() : re.toBits(); }
  public uint64_t highBits() { return im.toBits(); }

  public Complex scaled(Real factor) { return Complex(re * factor, im * factor); }
  public Complex swapped() { return Complex(im, re); }
}

public Complex operator +(Complex a, Complex b) { return Complex(a.re + b.re, a.im + b.im); }
public Complex operator -(Complex a, Complex b) { return Complex(a.re - b.re, a.im - b.im); }
__prefix public Complex operator -(Complex a) { return Complex(math::negate(a.re), math::negate(a.im)); }
public Complex operator *(Complex a, Complex b) { return Complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re); }
public bool operator ==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
public bool operator !=(Complex a, Complex b) { return !(a == b); }
public void operator +=(inout Complex a, Complex b) { a = a + b; }

public Complex fma(Complex a, Complex b, Complex c) {
  return Complex(fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im)));
}

// The identity of logAddExp, as for the real types in lib/limits.
public Complex lowest(Complex type) { return Complex(Real(asfloat(0xff800000))); }
