// Multiplies the parts of a complex number by the real numbers `re` and `im`, after swapping them if asked to.
struct ScaleParts : IFunctor {
  T z, re, im, swap;
  T apply() { return swap == 0 ? T(re.re * z.re, im.re * z.im) : T(re.re * z.im, im.re * z.re); }
}
