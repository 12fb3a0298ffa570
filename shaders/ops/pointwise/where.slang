struct Where : IFunctor {
  T condition, self, other;
  T apply() { return condition != 0 ? self : other; }
}
