struct HuberLoss : IFunctor {
  T x, target, delta;
  T apply() {
    let gap = math::abs(x - target);
    return gap < delta ? gap * gap / 2 : delta * (gap - delta / 2);
  }
}

struct HuberGradient : IFunctor {
  T x, target, grad, scale, delta;
  T apply() { return scale * grad * math::minimum(math::maximum(x - target, -delta), delta); }
}
