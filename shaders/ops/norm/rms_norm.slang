struct InverseRootMeanSquare : IReducer {
  typealias State = Total;
  T x, eps, count;
  State lift(uint index) { return { x * x }; }
  Result finish(State state) { return { math::rsqrt(math::divide(state.value, count) + eps) }; }
}
