struct Rstd : IFunctor {
  T variance, eps;
  T apply() { return math::rsqrt(variance + eps); }
}
