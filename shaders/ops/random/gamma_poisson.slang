// Distributions that take as many draws as they need, with a parameter or two for each element.
import lib.math;
import lib.memory;
import lib.philox;

static const uint Distribution = given::Distribution;

static const uint Gamma = 0;
static const uint Poisson = 1;
static const uint Binomial = 2;

// Below this mean, counting events one by one is quick, and the rejection methods don't hold.
static const float SmallMean = 10;
// Far more than valid parameters ever need.
static const uint MaxDraws = 256;

struct Args {
  Output<F32> output;
  Input<F32> first;
  Input<F32> second;
  PhiloxSource philox;
  Fault fault;
  uint count;
}

float4 uniforms(uint index, uint draw) {
  let bits = args.philox.block(index, draw);
  return float4(openUnitInterval(bits.x), openUnitInterval(bits.y), openUnitInterval(bits.z), openUnitInterval(bits.w));
}

// Marsaglia and Tsang (2000). A shape below 1 is raised by 1, and the result scaled back.
float gamma(uint index, float shape) {
  let d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (uint draw = 0; draw < MaxDraws; draw++) {
    let u = uniforms(index, draw);
    let normal = sqrt(-2 * math::log(u.x)) * cos(6.28318531 * (u.y - 0.5));
    let step = normal * rsqrt(9 * d);
    let growth = step * (3 + step * (3 + step));  // (1 + step)^3 - 1
    if (step > -1 && math::log(u.z) < 0.5 * normal * normal + d * (3 * math::log1p(step) - growth)) {
      let scale = shape < 1 ? math::exp(math::divide(math::log(u.w), shape)) : 1;
      return max(d * (1 + step) * (1 + step) * (1 + step) * scale, 1.17549435e-38);
    }
  }
  return shape;
}

// The logarithm of Poisson's probability, by Stirling's series, arranged so that large terms don't cancel.
float logPoisson(float k, float mean) {
  if (k == 0) return -mean;
  let tail = (1.0 / 12 - 1.0 / (360 * k * k)) / k;
  return k * math::log1p((mean - k) / k) + (k - mean) - 0.5 * math::log(6.28318531 * k) - tail;
}

// How many events fall within `span`, when the gaps between them are exponential, rounded up if `whole`.
float countEvents(uint index, float meanGap, float span, bool whole) {
  var elapsed = 0.0;
  for (uint draw = 0; draw < MaxDraws; draw++) {
    let gap = -math::log1p(-uniforms(index, draw).x) * meanGap;
    elapsed += whole ? max(math::ceil(gap), 1.0) : gap;
    if (elapsed > span) return draw;
  }
  return MaxDraws;
}

// Hörmann's transformed rejection (1993), as is `binomial`.
float poisson(uint index, float mean) {
  if (mean < SmallMean) return countEvents(index, 1, mean, false);
  let b = 0.931 + 2.53 * sqrt(mean);
  let a = -0.059 + 0.02483 * b;
  let height = 1.1239 + 1.1328 / (b - 3.4);
  for (uint draw = 0; draw < MaxDraws; draw++) {
    let u = uniforms(index, draw);
    let edge = min(u.x, 1 - u.x);
    let k = math::floor((2 * a / edge + b) * (u.x - 0.5) + mean + 0.43);
    if (k >= 0 && math::log(u.y * height / (a / (edge * edge) + b)) <= logPoisson(k, mean)) return k;
  }
  return mean;
}

// For p up to 1/2. Its probabilities are in proportion to those of Poisson counts of successes and of failures.
float binomial(uint index, float n, float p) {
  let mean = n * p;
  if (mean <= 0) return 0;
  if (mean < SmallMean) return countEvents(index, -1 / math::log1p(-p), n, true);
  let deviation = sqrt(mean * (1 - p));
  let b = 1.15 + 2.53 * deviation;
  let a = -0.0873 + 0.0248 * b + 0.01 * p;
  let height = (2.83 + 5.1 / b) * deviation;
  let mode = math::floor(mean + p);
  let peak = logPoisson(mode, mean) + logPoisson(n - mode, n - mean);
  for (uint draw = 0; draw < MaxDraws; draw++) {
    let u = uniforms(index, draw);
    let edge = min(u.x, 1 - u.x);
    let k = math::floor((2 * a / edge + b) * (u.x - 0.5) + mean + 0.5);
    if (k < 0 || k > n) continue;
    let level = math::log(u.y * height / (a / (edge * edge) + b));
    if (level <= logPoisson(k, mean) + logPoisson(n - k, n - mean) - peak) return k;
  }
  return mode;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  let x = args.first.load(index);
  if (Distribution == Gamma) args.output.store(index, math::isFinite(x) ? gamma(index, x) : x);
  if (Distribution == Poisson) {
    if (x < 0 || math::isNan(x)) args.fault.raise();
    args.output.store(index, math::isFinite(x) ? poisson(index, x) : x);
  }
  if (Distribution == Binomial) {
    let p = args.second.load(index);
    let rarer = binomial(index, x, min(p, 1 - p));
    args.output.store(index, math::isNan(x + p) ? x + p : p > 0.5 ? x - rarer : rarer);
  }
}
