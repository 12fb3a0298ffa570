// States for real numbers. A NaN wins.

struct Largest : IState {
  T value;

  static Largest identity() { return { lowest(T(0)) }; }
  Largest merge(Largest other) { return { math::maximum(value, other.value) }; }
}

struct Smallest : IState {
  T value;

  static Smallest identity() { return { highest(T(0)) }; }
  Smallest merge(Smallest other) { return { math::minimum(value, other.value) }; }
}

// Zero, of no elements.
struct LargestMagnitude : IState {
  T value;

  static LargestMagnitude identity() { return { 0 }; }
  LargestMagnitude merge(LargestMagnitude other) { return { math::maximum(value, other.value) }; }
}
