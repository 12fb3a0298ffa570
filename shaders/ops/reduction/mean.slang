struct Mean : IReducer {
  typealias State = Total;
  T x, count;
  State lift(uint index) { return { x }; }
  Result finish(State state) { return { math::divide(state.value, count) }; }
}
