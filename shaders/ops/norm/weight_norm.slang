struct WeightNorm : IFunctor {
  T v, g, norm;
  T apply() { return v * math::divide(g, norm); }
}

struct WeightNormGradient : IFunctor {
  T dw, v, along, gain;
  T apply() { return (dw - v * along) * gain; }
}
