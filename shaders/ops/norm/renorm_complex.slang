struct Renorm : IFunctor {
  T x, norm, limit, eps;
  T apply() { return norm.re > limit.re ? x * math::divide(limit, norm + eps) : x; }
}
