// For any type of number.

struct Sum : IReducer {
  typealias State = Total;
  T x;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { state.value }; }
}

struct Dot : IReducer {
  typealias State = Total;
  T x, y;
  State lift(uint index) { return { x * y }; }
  Result finish(State state) { return { state.value }; }
}

struct Factors : IState {
  T value;

  static Factors identity() { return { T(1) }; }
  Factors merge(Factors other) { return { value * other.value }; }
}

struct Product : IReducer {
  typealias State = Factors;
  T x;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { state.value }; }
}
