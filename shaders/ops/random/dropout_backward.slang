struct DropoutGradient : IFunctor {
  T grad, mask, scale;
  T apply() { return grad * mask * scale; }
}
