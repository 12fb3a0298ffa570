// lib/real for float.
module math32;

namespace math {

typealias Real = float;
typealias Bits = uint;
static const int MantissaBits = 23;
static const int Bias = 127;

static const Real Pi = 3.14159274;
static const Real SqrtHalf = 0.707106769;
static const Real Ln2 = 0.693147182;
static const Real Log2E = 1.44269502;
static const Real Log10E[2] = { 0.434294492, -1.010305e-08 };  // their sum

// Constants in parts, short enough that a part times a count of turns is exact.
static const Real Ln2High = 0.693145752;
static const Real Ln2Low = 1.42860677e-06;
static const Real SmallAngle = 4096;
static const Real HalfPiParts[4] = { 1.5703125, 0.000483751297, 7.54953362e-08, 2.56334407e-12 };

// 64 zeros, then the binary fraction of 2/pi. The largest angle starts reading before word 2 TableStep.
static const int TableWords = 12;
static const int TableStep = 4;
static const uint TwoOverPiBits[TableWords] = {
  0x00000000, 0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
  0xdebbc561, 0xb7246e3a, 0x424dd2e0
};

// Taylor series of (e^r - 1 - r) / r^2 in r; and in r^2, of (2 atanh r - 2r) / r^3, (sin r - r) / r^3, cos r,
// atan(r) / r and erf(r) / r.
static const Real ExpSeries[6] = {
  0.5, 0.166666672, 0.0416666679, 0.00833333377, 0.00138888892, 0.000198412701
};
static const Real LogSeries[5] = { 0.666666687, 0.400000006, 0.285714298, 0.222222224, 0.181818187 };
static const Real SinSeries[4] = { -0.166666672, 0.00833333377, -0.000198412701, 2.75573188e-06 };
static const Real CosSeries[6] = { 1.0, -0.5, 0.0416666679, -0.00138888892, 2.48015876e-05, -2.755732e-07 };
static const Real AtanSeries[9] = {
  1.0, -0.333333343, 0.200000003, -0.142857149, 0.111111112, -0.0909090936, 0.0769230798, -0.0666666701,
  0.0588235296
};
static const Real ErfSeries[8] = {
  1.12837923, -0.376126379, 0.112837918, -0.0268661715, 0.00522397785, -0.000854832702, 0.000120553326,
  -1.49256502e-05
};

// The Chebyshev interpolant of (1 + 2a) e^(a^2) erfc(a) in t = (a - 3) / (a + 3), for a from 0 to 28.
static const Real ErfcFit[11] = {
  1.25300813, -0.135620981, -0.0475639813, 0.129641697, -0.119253874, 0.0683377534, -0.0238514356,
  0.00242046034, 0.00202264613, -0.000597117876, -0.00017961135
};

// The same of (tanh(a) - a) / a^3 in a^2, for a from 0 to 0.625.
static const Real TanhFit[5] = { -0.333333284, 0.133327693, -0.0538509078, 0.0209971797, -0.00609671418 };

#include "lib/real/basic.slang"
#include "lib/real/exponential.slang"

// Away from zero, tanh is flat enough to hide the error of the hardware's own exp2 and rsqrt, which are one
// instruction each where a division is a dozen.
public Real tanh(Real x) {
  let a = abs(x) > 20 ? 20 : abs(x);
  let near = fma(a * a * a, polynomial(a * a, TanhFit), a);
  let grown = ::exp2(a * (2 * Log2E)) + 1;
  return copySign(a < 0.625 ? near : fma(-2, ::rsqrt(grown * grown), 1), x);
}

#include "lib/real/trigonometric.slang"
#include "lib/real/activation.slang"
#include "lib/real/quick.slang"
#include "lib/real/special.slang"

}
