struct LogTotal : IState {
  T value;

  static LogTotal identity() { return { lowest(T(0)) }; }
  LogTotal merge(LogTotal other) { return { math::logAddExp(value, other.value) }; }
}

struct LogSumExp : IReducer {
  typealias State = LogTotal;
  T x;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { state.value }; }
}
