// Draws one value per element of a contiguous tensor. A thread turns one Philox block into `Width` of them: four of
// 32 random bits each, or two of 64. Both tensors are aligned to a pack.
import lib.chunk;
import lib.math;
import lib.philox;

typealias Out = given::Out;
typealias In = given::In;
typealias Real = given::Real;  // in which to compute
typealias Parameter = given::Parameter;  // of the distribution's scalars
static const bool Reads = given::Reads;  // each element has an input
static const bool Masks = given::Masks;  // `mask` gets whether an element's `open` is below the first scalar
static const uint Unroll = given::Unroll;
static const uint Width = given::Width;

typealias T = Real.Value;
typealias Number = Parameter.Value;

struct Args {
  Output<Out> output;
  Input<In> input;
  Output<Bool> mask;
  PhiloxSource philox;
  Scalar<Parameter> scalars[2];
  Fault fault;
  Chunking<Width, true> chunks;
}

static const bool Doubles = Real.size == 8;

T evenOf(uint64_t bits) { return Doubles ? T(bits >> 11) * T(1.0 / 9007199254740992.0) : T(unitInterval(uint(bits))); }

T openOf(uint64_t bits) {
  return Doubles ? (T(bits >> 12) + 0.5) * T(1.0 / 4503599627370496.0) : T(openUnitInterval(uint(bits)));
}

// The hardware's are accurate enough for a random angle within half a turn.
float wave(float turns, bool sine) { return sine ? sin(turns * 6.28318531) : cos(turns * 6.28318531); }
double wave(double turns, bool sine) { return sine ? math::sin(turns * 6.283185307179586l) : math::cos(turns * 6.283185307179586l); }

// One element's randomness, in each of its forms.
struct Draw {
  uint64_t first;  // of the element's pair
  uint64_t second;
  bool isSecond;

  property uint64_t bits { get { return isSecond ? second : first; } }
  property T even { get { return evenOf(bits); } }  // in [0, 1)
  property T open { get { return openOf(bits); } }  // in (0, 1)
  property T exponential { get { return -math::log1p(-open); } }
  // Box and Muller's transform.
  property T normal { get { return sqrt(-2 * math::log(openOf(first))) * wave(evenOf(second) - 0.5, isSecond); } }

  // In [0, range), where a range of 0 stands for 2^64.
  uint64_t below(uint64_t range) { return Width == 4 ? uint(bits) % uint(range) : range == 0 ? bits : bits % range; }
}

// Its fields are an element's input, of type T, and the launch's scalars: the host's Functor names them, and gives
// `makeFunctor`. It also has `sample(Draw random)`, which returns any type of number.
interface IDistribution {
  // Whether the kernel raises the distribution's fault for this input.
  bool fails() { return false; }
}

uint64_t bitsOf(uint4 block, uint i) { return Width == 4 ? block[i] : uint64_t(block[(2 * i + 1) % 4]) << 32 | block[2 * i % 4]; }

void kernel(uint group, uint lane) {
  Pack<In> inputs[Unroll];
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    let chunk = min((group * Unroll + u) * GroupSize + lane, args.chunks.count - 1);
    inputs[u] = Reads ? args.chunks.load(args.input, chunk * Width) : Pack<In>();
  }
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    let chunk = (group * Unroll + u) * GroupSize + lane;
    if (chunk >= args.chunks.count) return;
    let block = args.philox.block(chunk);
    let column = int(chunk * Width);
    var values = Pack<Out>();
    var kept = Pack<Bool>();
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      let random = Draw(bitsOf(block, i & ~1u), bitsOf(block, i | 1), i % 2 == 1);
      let distribution = makeFunctor({ inputs[u].get(i).to<T>(), 0, 0, 0 }, { args.scalars[0].value, args.scalars[1].value, 0, 0 });
      values.set(i, distribution.sample(random));
      if (Masks) kept.set(i, random.open < args.scalars[0].value.to<T>() ? 1 : 0);
      if (distribution.fails() && args.chunks.holds(column + int(i))) args.fault.raise();
    }
    args.chunks.store(args.output, 0, column, values);
    if (Masks) args.chunks.store(args.mask, 0, column, kept);
  }
}
