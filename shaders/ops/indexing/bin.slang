// Which of `bins` equal parts of the range a value is in. The last holds its upper end, and one more all that lies
// outside.
struct Bin : IFunctor {
  T x, low, high, bins;
  T apply() {
    return x >= low && x <= high ? max(min(math::truncDivide((x - low) * bins, high - low), bins - 1), T(0)) : bins;
  }
}
