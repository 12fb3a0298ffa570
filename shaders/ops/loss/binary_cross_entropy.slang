struct BinaryCrossEntropy : IFunctor {
  T x, target;
  T apply() {
    return (target - 1) * math::maximum(math::log1p(-x), T(-100)) - target * math::maximum(math::log(x), T(-100));
  }
  override bool fails() { return !(x >= 0 && x <= 1 && target >= 0 && target <= 1); }
}

struct BinaryCrossEntropyGradient : IFunctor {
  T x, target, grad, count;
  T apply() { return math::divide(grad * (x - target), math::maximum((1 - x) * x, T(1e-12)) * count); }
}
