// Mean and variance without cancellation (Chan, Golub and LeVeque). A State is (mean, the sum of squared
// deviations from it, count).

State mergeMoments(State a, State b) {
  let count = a.z + b.z;
  let share = a.z == 0 ? T(1) : b.z / count;
  let gap = b.x - a.x;
  return State(fma(gap, share, a.x), fma(gap * a.z, gap * share, a.y + b.y), count);
}

// Of no elements, NaN.
T meanOf(State moments) { return moments.z == 0 ? moments.y / moments.z : moments.x; }
