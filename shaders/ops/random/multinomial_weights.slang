// A probability, on a scale where the greatest is 2^32.
struct IntegerWeight : IFunctor {
  T p, greatest;
  T apply() { return p > 0 && math::isFinite(greatest) ? math::divide(p, greatest) * 4294967296.0 : 0; }
  override bool fails() { return !math::isFinite(p) || p < 0; }
}
