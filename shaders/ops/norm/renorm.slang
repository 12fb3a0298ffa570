struct Renorm : IFunctor {
  T x, norm, limit, eps;
  T apply() { return norm > limit ? x * math::divide(limit, norm + eps) : x; }
}
