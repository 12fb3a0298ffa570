// Activations that are more than one expression, and their slopes.

public Real sigmoid(Real x) { return divide(Real(1), 1 + exp(-x)); }
public Real logSigmoid(Real x) { return minimum(x, Real(0)) - log1p(exp(-abs(x))); }

Real siluSlopeAt(Real x, Real gate) { return gate * (1 + x * (1 - gate)); }
public Real siluSlope(Real x) { return siluSlopeAt(x, sigmoid(x)); }

public Real normalCdf(Real x) { return 0.5 * erfc(-x * SqrtHalf); }
public Real geluSlope(Real x) { return normalCdf(x) + x * exp(-0.5 * x * x) * Real(0.3989422804014327l); }

// GELU's tanh form is x sigmoid(x (a + b x^2)), with a = 2 sqrt(2/pi) and b = 0.044715 a.
static const Real GeluLinear = Real(1.5957691216057308l);
static const Real GeluCubic = Real(0.07135481627260025l);

public Real tanhGeluGate(Real x) { return sigmoid(x * fma(x * x, GeluCubic, GeluLinear)); }

Real tanhGeluSlopeAt(Real x, Real gate) {
  if (gate < powerOfTwo(-MantissaBits - 24) && isFinite(x)) return 0;  // as the CPU's has long been by then
  return gate + x * gate * (1 - gate) * fma(x * x, 3 * GeluCubic, GeluLinear);
}
public Real tanhGeluSlope(Real x) { return tanhGeluSlopeAt(x, tanhGeluGate(x)); }

public Real mishGate(Real x) { return tanh(log1p(exp(x))); }

public Real mishSlope(Real x) {
  let gate = mishGate(x);
  return gate + x * sigmoid(x) * (1 - gate * gate);
}

// Exact at both ends.
public Real lerp(Real start, Real end, Real weight) {
  return abs(weight) < 0.5 ? fma(weight, end - start, start) : fma(weight - 1, end - start, end);
}

public Real logit(Real x, Real margin) {
  let p = x < margin ? margin : x > 1 - margin ? 1 - margin : x;
  return log(divide(p, 1 - p));
}
