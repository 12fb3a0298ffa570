// One pass of Stockham's FFT, over lines of `length` numbers. After earlier passes whose radices multiply to `done`,
// butterfly j of a line, with k = j mod done, makes
//
//   out[(j - k) radix + k + q done] = sum over r of in[j + r length / radix] w(r k, done radix) w(r q, radix)
//
// where w(i, n) is i/n of a turn. A group does several butterflies in shared memory, each by the same algorithm with
// the small `factors` of the radix.
import lib.index;
import lib.math;
import lib.memory;

typealias Out = given::Out;
typealias In = given::In;
typealias Work = given::Work;  // complex
typealias Part = given::Part;  // its real counterpart
static const uint Capacity = given::Capacity;  // numbers in shared memory

typealias Complex = Work.Value;
static const uint Slots = Capacity / GroupSize;

struct Args {
  Output<Out> output;  // a real one gets the real parts
  Input<In> input;
  Scalar<Part> scale;
  uint inputLength;    // the rest of a line mirrors it, conjugated
  uint outputLength;   // the rest is dropped
  uint length;
  uint butterflies;    // in all the lines
  Divisor perLine;
  Divisor perGroup;
  Divisor radix;
  Divisor done;
  int direction;
  uint factors[3];     // a byte each
}

typealias Real = Part.Value;
groupshared vector<Real, 2> numbers[Capacity];
groupshared vector<Real, 2> roots[Capacity];

Complex unpacked(vector<Real, 2> pair) { return Complex(pair.x, pair.y); }
vector<Real, 2> packed(Complex z) { return vector<Real, 2>(z.re, z.im); }

// Whole quarters are taken out first, so that they are exact.
Complex twiddle(uint i, uint n) {
  let quarters = uint(4 * float(i) / float(n) + 0.5);
  Real sine, cosine;
  math::sinCos(math::divide(Real(int(4 * i - quarters * n)), Real(n)) * Real(1.57079632679489661923l), sine, cosine);
  var z = (quarters & 1) != 0 ? Complex(-sine, cosine) : Complex(cosine, sine);
  if ((quarters & 2) != 0) z = -z;
  return Complex(z.re, z.im * Real(args.direction));
}

// Element `r` of one of the group's butterflies. Neighbouring indices are neighbours in memory.
struct Element {
  uint r;
  uint line;
  uint j;
  uint k;
  uint place;  // in `numbers`
  bool exists;

  __init(uint group, uint index, bool alongButterfly) {
    var rest = index;
    let minor = alongButterfly ? args.radix.split(rest) : args.perGroup.split(rest);
    let butterfly = alongButterfly ? rest : minor;
    r = alongButterfly ? minor : rest;
    place = butterfly * args.radix.value + r;
    line = group * args.perGroup.value + butterfly;
    exists = index < args.perGroup.value * args.radix.value && line < args.butterflies;
    j = args.perLine.split(line);
    k = j - args.done.quotient(j) * args.done.value;
  }
}

// Below 2^12, a float's quotient is right once it is nudged off the whole numbers.
uint smallQuotient(uint a, uint b) { return uint((float(a) + 0.5) / float(b)); }

// What a pass of radix `factor` leaves at numbers[index].
Complex smallPass(uint index, uint factor, uint done) {
  let radix = args.radix.value;
  var within = index;
  let place = args.radix.split(within);
  let block = smallQuotient(place, done * factor);
  let position = place - block * done * factor;
  let first = within * radix + block * done + position - smallQuotient(position, done) * done;
  let stride = smallQuotient(radix, factor);
  let step = position * smallQuotient(stride, done);
  var sum = unpacked(numbers[first]);
  for (uint r = 1, root = step; r < factor; r++, root += root + step < radix ? step : step - radix) {
    sum = fma(unpacked(numbers[first + r * stride]), unpacked(roots[root]), sum);
  }
  return sum;
}

void kernel(uint group, uint lane) {
  let used = args.perGroup.value * args.radix.value;
  for (uint i = lane; i < args.radix.value; i += GroupSize) roots[i] = packed(twiddle(i, args.radix.value));
  for (uint index = lane; index < used; index += GroupSize) {
    let e = Element(group, index, args.perLine.value == 1);
    let at = e.j + e.r * args.perLine.value;
    let mirrored = at >= args.inputLength;
    var z = Complex();
    if (e.exists) z = args.input.load(e.line * args.inputLength + (mirrored ? args.length - at : at)).to<Complex>();
    if (mirrored) z.im = -z.im;
    numbers[e.place] = packed(e.r * e.k == 0 ? z : z * twiddle(e.r * e.k, args.done.value * args.radix.value));
  }

  uint done = 1;
  for (uint pass = 0; done < args.radix.value; pass++) {
    let factor = (pass < 4 ? args.factors[0] : pass < 8 ? args.factors[1] : args.factors[2]) >> pass % 4 * 8 & 255;
    Complex results[Slots];
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) {
      results[i] = i * GroupSize + lane < used ? smallPass(i * GroupSize + lane, factor, done) : Complex();
    }
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) numbers[i * GroupSize + lane] = packed(results[i]);
    done *= factor;
  }

  GroupMemoryBarrierWithGroupSync();
  for (uint index = lane; index < used; index += GroupSize) {
    let e = Element(group, index, args.done.value == 1);
    let at = (e.j - e.k) * args.radix.value + e.k + e.r * args.done.value;
    let z = unpacked(numbers[e.place]).scaled(args.scale.value);
    if (e.exists && at < args.outputLength) args.output.store(e.line * args.outputLength + at, z);
  }
}
