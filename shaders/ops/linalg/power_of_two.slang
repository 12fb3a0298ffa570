// The power of two at or just below x, which has no sign, and at least the smallest normal number.
struct PowerOfTwo : IFunctor {
  T x;
  T apply() { return T.fromBits(sizeof(T) == 4 ? max(x.toBits() >> 23, 1) << 23 : max(x.toBits() >> 52, 1) << 52); }
}
