struct NanSum : IReducer {
  typealias State = Total;
  T x;
  State lift(uint index) { return { math::isNan(x) ? T(0) : x }; }
  Result finish(State state) { return { state.value }; }
}
