// For integers.

struct Conjunction : IState {
  T value;

  static Conjunction identity() { return { 1 }; }
  Conjunction merge(Conjunction other) { return { value & other.value }; }
}

struct Disjunction : IState {
  T value;

  static Disjunction identity() { return { 0 }; }
  Disjunction merge(Disjunction other) { return { value | other.value }; }
}

struct Parity : IState {
  T value;

  static Parity identity() { return { 0 }; }
  Parity merge(Parity other) { return { value ^ other.value }; }
}

struct All : IReducer {
  typealias State = Conjunction;
  T x;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { state.value }; }
}

struct Any : IReducer {
  typealias State = Disjunction;
  T x;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { state.value }; }
}

struct Xor : IReducer {
  typealias State = Parity;
  T x;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { state.value }; }
}
