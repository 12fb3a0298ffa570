// Real inputs arrive as complex numbers.

struct JoinParts : IFunctor {
  T re, im;
  T apply() { return T(re.re, im.re); }
}

struct Conjugate : IFunctor {
  T z;
  T apply() { return math::conj(z); }
}

struct Polar : IFunctor {
  T size, angle;
  T apply() { return math::phase(angle.re).scaled(size.re); }
}
