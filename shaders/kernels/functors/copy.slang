struct Copy : IFunctor {
  T x;
  T apply() { return x; }
}
