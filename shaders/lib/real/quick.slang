// Activations on the hardware's own exp2, which is good to a hundredth of the last place of a half type: their memory
// leaves half the time for arithmetic. For float only.

// A minimax fit of (1 + log2 normalCdf(-a)) / a, for a from 0 to 5.5. Beyond that it keeps falling. The result is within
// 4e-8, which is as near as the CPU's 1 + erf comes in float32, so it serves that type too.
static const Real NormalTailFit[8] = {
  -1.15110862, -0.459168494, -0.0526427031, 0.0073065157, -0.000341967563, -9.56493241e-05, 1.96043711e-05,
  -1.16198044e-06
};

public Real quickSigmoid(Real x) { return 1 / (1 + ::exp2(x * -Log2E)); }
public Real quickSiluSlope(Real x) { return siluSlopeAt(x, quickSigmoid(x)); }

public Real quickNormalCdf(Real x) {
  let tail = ::exp2(fma(::abs(x), polynomial(::abs(x), NormalTailFit), -1));
  return x < 0 ? tail : 1 - tail;
}
public Real quickGeluSlope(Real x) { return fma(x * 0.3989422804, ::exp2(x * x * (-0.5 * Log2E)), quickNormalCdf(x)); }

public Real quickTanhGeluGate(Real x) { return quickSigmoid(x * fma(x * x, GeluCubic, GeluLinear)); }
public Real quickTanhGeluSlope(Real x) { return tanhGeluSlopeAt(x, quickTanhGeluGate(x)); }

// With n = e^x (e^x + 2), mish's gate is n / (n + 2).
Real mishOdds(Real x) {
  let grown = ::exp2(x * Log2E);
  return grown * (grown + 2);
}
public Real quickMishGate(Real x) { return x > 20 ? 1 : mishOdds(x) / (mishOdds(x) + 2); }

public Real quickMishSlope(Real x) {
  let gate = quickMishGate(x);
  return gate + x * quickSigmoid(x) * (1 - gate * gate);
}
