struct MseLoss : IFunctor {
  T x, target;
  T apply() { return (x - target) * (x - target); }
}

struct MseGradient : IFunctor {
  T x, target, grad, scale;
  T apply() { return scale * (x - target) * grad; }
}
