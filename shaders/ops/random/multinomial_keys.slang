struct MultinomialKey : IDistribution {
  T p;
  T sample(Draw random) { return math::divide(p, random.exponential); }
  override bool fails() { return !math::isFinite(p) || p < 0; }
}
