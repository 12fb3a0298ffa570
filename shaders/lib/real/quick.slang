// Activations for results of 16 bits, whose memory leaves half the time for arithmetic. They are on the hardware's own
// exp2, which is good to a hundredth of such a result's last place. For float only.

// A minimax fit of (1 + log2 normalCdf(-a)) / a, for a from 0 to 5.5. Beyond that it keeps falling.
static const Real NormalTailFit[8] = {
  -1.15113306, -0.458991915, -0.0530619808, 0.00776252337, -0.000597326143, -2.02372066e-05, 8.54239534e-06,
  -5.29890826e-07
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
