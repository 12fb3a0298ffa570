struct SumPair : IReducer {
  typealias State = Totals;
  T x, y;
  State lift(uint index) { return { x, y }; }
  Result finish(State state) { return { state.first, state.second }; }
}

struct WeightedSumPair : IReducer {
  typealias State = Totals;
  T x, y, weight;
  State lift(uint index) { return { x * weight, y * weight }; }
  Result finish(State state) { return { state.first, state.second }; }
}
