// Mean and variance without cancellation (Chan, Golub and LeVeque).
struct Moments : IState {
  T mean;
  T squares;  // the sum of squared deviations from it
  T count;

  static Moments identity() { return { 0, 0, 0 }; }

  Moments merge(Moments other) {
    let both = count + other.count;
    let fraction = count == 0 ? T(1) : other.count / both;
    let gap = other.mean - mean;
    return { fma(gap, fraction, mean), fma(gap * count, gap * fraction, squares + other.squares), both };
  }
}
