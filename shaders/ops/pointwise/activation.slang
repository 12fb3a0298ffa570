struct Glu : IFunctor {
  T value, gate;
  T apply() { return value * math::sigmoid(gate); }
}

struct GluValueGradient : IFunctor {
  T grad, gate;
  T apply() { return grad * math::sigmoid(gate); }
}

struct GluGateGradient : IFunctor {
  T grad, value, gate;
  T apply() { return (1 - math::sigmoid(gate)) * math::sigmoid(gate) * grad * value; }
}

struct PreluInputGradient : IFunctor {
  T grad, x, weight;
  T apply() { return x > 0 ? grad : grad * weight; }
}

struct PreluWeightGradient : IFunctor {
  T grad, x;
  T apply() { return x > 0 ? 0 : grad * x; }
}

struct LogSigmoid : IFunctor {
  T x;
  T apply() { return math::logSigmoid(x); }
}
