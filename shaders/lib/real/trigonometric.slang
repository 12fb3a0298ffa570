// Circular functions and their inverses.

// Payne and Hanek's reduction. Only 192 bits of 2/pi matter to x 2/pi modulo 4: earlier ones add multiples of 4.
Real reducedLargeAngle(Real x, out uint quadrant) {
  uint64_t significand;
  int exponent;
  decompose(x, significand, exponent);
  let first = uint(exponent + 62);
  // Shifted down by halves, since indexing the table by a variable would put it in slow memory.
  var words = TwoOverPiBits;
  [ForceUnroll]
  for (int step = TableStep; step > 0; step /= 2) {
    [ForceUnroll]
    for (int i = 0; i < TableStep + 6; i++) {
      if (i < step + 6) words[i] = select((first / 32 & step) != 0, words[i + step < TableWords ? i + step : i], words[i]);
    }
  }
  uint window[6];  // least significant first
  [ForceUnroll]
  for (uint i = 0; i < 6; i++) window[i] = uint((uint64_t(words[5 - i]) << 32 | words[6 - i]) >> (32 - first % 32));
  uint product[7] = {};
  [ForceUnroll]
  for (uint j = 0; j < MantissaBits / 32 + 1; j++) {
    uint64_t carry = 0;
    [ForceUnroll]
    for (uint i = 0; i < 6; i++) {
      carry += uint64_t(uint(significand >> (32 * j))) * window[i] + product[i + j];
      product[i + j] = uint(carry);
      carry >>= 32;
    }
  }
  quadrant = (product[5] + (1u << 29)) >> 30;
  let high = int64_t(uint64_t(product[5]) << 34 | uint64_t(product[4]) << 2 | product[3] >> 30);
  let low = uint64_t(product[3]) << 34 | uint64_t(product[2]) << 2;
  return (Real(high) + Real(low) * powerOfTwo(-64)) * powerOfTwo(-64) * (Pi / 2);
}

// |x| = quadrant pi/2 + result.
Real reducedAngle(Real x, out uint quadrant) {
  if (abs(x) > SmallAngle && isFinite(x)) return reducedLargeAngle(x, quadrant);
  let turns = round(abs(x) * (2 / Pi));
  quadrant = uint(turns);
  var rest = abs(x);
  [ForceUnroll]
  for (int i = 0; i < 4; i++) rest = fma(turns, -HalfPiParts[i], rest);
  return rest;
}

Real sineIn(uint quadrant, Real r) {
  let square = r * r;
  let value = quadrant % 2 == 0 ? fma(r * square, polynomial(square, SinSeries), r) : polynomial(square, CosSeries);
  return quadrant % 4 < 2 ? value : negate(value);
}

Real oddIn(Real x, Real value) { return signBit(x) ? negate(value) : value; }

public Real sin(Real x) {
  uint quadrant;
  let r = reducedAngle(x, quadrant);
  return oddIn(x, sineIn(quadrant, r));
}

public Real cos(Real x) {
  uint quadrant;
  let r = reducedAngle(x, quadrant);
  return sineIn(quadrant + 1, r);
}

public void sinCos(Real x, out Real sine, out Real cosine) {
  uint quadrant;
  let r = reducedAngle(x, quadrant);
  sine = oddIn(x, sineIn(quadrant, r));
  cosine = sineIn(quadrant + 1, r);
}

public Real tan(Real x) {
  uint quadrant;
  let r = reducedAngle(x, quadrant);
  return oddIn(x, divide(sineIn(quadrant, r), sineIn(quadrant + 1, r)));
}

public Real atan2(Real y, Real x) {
  if (isNan(x) || isNan(y)) return notANumber();
  let small = minimum(abs(x), abs(y));
  let large = maximum(abs(x), abs(y));
  let ratio = large == 0 ? 0 : small == large ? 1 : divide(small, large);
  // Past tan(pi/8), atan(t) = pi/4 + atan((t - 1) / (t + 1)).
  let turned = ratio > 0.4142135;
  let t = turned ? (ratio - 1) / (ratio + 1) : ratio;
  var angle = t * polynomial(t * t, AtanSeries) + (turned ? Pi / 4 : 0);
  if (abs(y) > abs(x)) angle = Pi / 2 - angle;
  return copySign(signBit(x) ? Pi - angle : angle, y);
}

public Real atan(Real x) { return atan2(x, Real(1)); }
public Real asin(Real x) { return atan2(x, sqrt((1 - x) * (1 + x))); }
public Real acos(Real x) { return atan2(sqrt((1 - x) * (1 + x)), x); }
public Real sinc(Real x) { return x == 0 ? 1 : divide(sin(Pi * x), Pi * x); }
