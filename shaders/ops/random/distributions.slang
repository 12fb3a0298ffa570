// The distributions that take one draw per element.

struct Integers : IDistribution {
  uint64_t base, range;
  int64_t sample(Draw random) { return int64_t(base + random.below(range)); }
}

// Rounding must not reach the upper bound.
struct Uniform : IDistribution {
  T low, high;
  T sample(Draw random) {
    let value = low + random.even * (high - low);
    return roundTo<Out>(value) >= roundTo<Out>(high) ? low : value;
  }
}

struct Normal : IDistribution {
  T mean, std;
  T sample(Draw random) { return mean + std * random.normal; }
}

struct LogNormal : IDistribution {
  T mean, std;
  T sample(Draw random) { return math::exp(mean + std * random.normal); }
}

struct Exponential : IDistribution {
  T mean, least;
  T sample(Draw random) { return max(mean * random.exponential, least); }
}

struct Cauchy : IDistribution {
  T median, sigma;
  T sample(Draw random) { return median + sigma * math::tan(T(3.1415925) * (random.open - 0.5)); }
}

struct Geometric : IDistribution {
  T scale;
  T sample(Draw random) { return max(math::ceil(scale * random.exponential), T(1)); }
}

struct Bernoulli : IDistribution {
  T p;
  int sample(Draw random) { return random.open < p ? 1 : 0; }
}

struct BernoulliOfTensor : IDistribution {
  T p;
  int sample(Draw random) { return random.open < p ? 1 : 0; }
  override bool fails() { return math::isNan(p) || p < 0 || p > 1; }
}

struct Dropout : IDistribution {
  T x, kept, scale;
  T sample(Draw random) { return x * (random.open < kept ? scale : 0); }
}

struct RreluSlope : IDistribution {
  T x, low, high;
  T sample(Draw random) { return x <= 0 ? low + random.even * (high - low) : 1; }
}
