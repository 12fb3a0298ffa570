// Softmax and its gradient, once each row's statistics are known.

struct Softmax : IFunctor {
  T x, shift, scale;
  T apply() { return math::exp(x - shift) * scale; }
}

struct LogSoftmax : IFunctor {
  T x, shift, total;
  T apply() { return x - shift - total; }
}

struct SoftmaxGradient : IFunctor {
  T dy, y, total;
  T apply() { return y * (dy - total); }
}

struct LogSoftmaxGradient : IFunctor {
  T dy, y, total;
  T apply() { return dy - math::exp(y) * total; }
}
