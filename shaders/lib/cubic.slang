// Keys' cubic convolution kernel with parameter `a`, and its derivative, at a distance that is not negative.
module cubic;

public T cubic<T : __BuiltinFloatingPointType>(T x, T a) {
  let near = ((a + T(2)) * x - (a + T(3))) * x * x + T(1);
  let far = a * (x - T(1)) * (x - T(2)) * (x - T(2));
  return x >= T(2) ? T(0) : x < T(1) ? near : far;
}

public T cubicSlope<T : __BuiltinFloatingPointType>(T x, T a) {
  let near = (T(3) * (a + T(2)) * x - T(2) * (a + T(3))) * x;
  let far = a * (x - T(2)) * (T(3) * x - T(4));
  return x >= T(2) ? T(0) : x < T(1) ? near : far;
}
