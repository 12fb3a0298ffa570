struct Rstd : IFunctor {
  T variance, eps;
  T apply() { return math::rsqrt(variance + eps); }
}

struct RunningAverage : IFunctor {
  T running, latest, kept, added;
  T apply() { return running * kept + latest * added; }
}
