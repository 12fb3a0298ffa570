// The largest or smallest element and its index. NaN beats every number, and the first of equals wins.

static const uint NoIndex = 0xffffffff;

State firstExtreme(State a, State b, bool bIsBeyondA) {
  let earlier = b.index < a.index;
  let wins = math::isNan(b.x) ? !math::isNan(a.x) || earlier : bIsBeyondA || (b.x == a.x && earlier);
  return State(wins ? b.x : a.x, T(0), T(0), wins ? b.index : a.index);
}
