// The offset that two indices reach. It is out of range where either is.
struct MergeIndices : IFunctor {
  T a, b, sizeA, strideA, sizeB, strideB;
  T apply() {
    if (a < -sizeA || a >= sizeA || b < -sizeB || b >= sizeB) return T(0x7fffffff);
    return (a < 0 ? a + sizeA : a) * strideA + (b < 0 ? b + sizeB : b) * strideB;
  }
}
