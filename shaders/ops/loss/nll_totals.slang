// The sum or the weighted mean of the losses, and the total weight.
struct NllTotals : IReducer {
  typealias State = Totals;
  T loss, weight, averages;
  State lift(uint index) { return { loss, weight }; }
  Result finish(State state) {
    return { averages == 1 ? math::divide(state.first, state.second) : state.first, state.second };
  }
}
