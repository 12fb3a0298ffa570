// One pass of Stockham's FFT, over strided lines of `size` times `perLine` numbers. After earlier passes whose sizes
// multiply to `done`, transform j of a line, with k = j mod done, makes
//
//   out[(j - k) size + k + q done] = sum over r of in[j + r perLine] w(r k, done size) w(r q, size)
//
// A team does one such transform in shared memory, by the same algorithm with a step for each of the `factors` of its
// size. An inverse transform is a forward one between two conjugations.
//
// A real line of even length, if it takes one pass, is read or written as a complex one of half that length.
#include "ops/fft/butterflies.slang"

typealias Out = given::Out;
typealias In = given::In;
static const uint Slots = given::Slots;  // the most numbers of a transform for each member of its team
static const uint Steps = given::Steps;  // bit f is set if f is a factor, and bit 0 if a larger prime is
static const uint Rank = given::Rank;
static const bool Twiddled = given::Twiddled;  // `done` is over 1
static const bool Mirrored = given::Mirrored;  // past `inputLength`, a line is the conjugate of its start in reverse
static const bool WeighsInput = given::WeighsInput;  // and past `inputLength`, a line is zero
static const bool WeighsOutput = given::WeighsOutput;
static const bool FromPairs = given::FromPairs;
static const bool ToPairs = given::ToPairs;

struct Args {
  Output<Out> output;
  Input<In> input;
  Input<Work> twiddles;
  Input<Work> inputWeights;  // for each place in a line
  Input<Work> outputWeights;
  Scalar<Part> scale;
  Factors factors;
  uint size;
  uint transforms;  // in all the lines
  uint teamShift;
  uint inverse;
  uint inputLength;
  uint outputLength;  // the rest is dropped
  uint inputStride;
  uint outputStride;
  uint readsAcross;  // neighbours in memory belong to neighbouring transforms
  uint writesAcross;
  Divisor perLine;
  Divisor done;
  Indexer<Rank, 2> lines;  // operand 0 is the input
}

groupshared Number numbers[Slots * GroupSize];

// w(i, 2 size)
Number halfRoot(uint i) { return loadNumber(args.twiddles, args.size + i); }

// Below 2^12, a float's quotient is right once it is nudged off the whole numbers.
uint smallQuotient(uint a, uint b) { return uint((float(a) + 0.5) * (1 / float(b))); }

// A thread's part in one of the group's transforms.
struct Member {
  uint number;
  uint team;  // which of the group's

  __init(uint lane, bool across) {
    number = across ? (lane << args.teamShift) / GroupSize : lane & ((1u << args.teamShift) - 1);
    team = across ? lane & ((GroupSize >> args.teamShift) - 1) : lane >> args.teamShift;
  }

  uint share(uint i) { return number + (i << args.teamShift); }
  uint transform(uint group) { return group * (GroupSize >> args.teamShift) + team; }

  // Shuffled, so that strides of a power of two spread over the banks.
  uint placeOf(uint element) {
    let place = team * args.size + element;
    return place ^ (place >> 4 ^ place >> 8) & 15;
  }

  __subscript(uint element) -> Number {
    get { return numbers[placeOf(element)]; }
    [nonmutating]
    set { numbers[placeOf(element)] = newValue; }
  }
}

Number spectrumAt(Member member, uint k) {
  return spectrumFromPairs(member[k == args.size ? 0 : k], member[k == 0 ? 0 : args.size - k], halfRoot(k));
}

void read(Member member, uint group) {
  static const uint InFlight = Twiddled || ToPairs || WeighsInput ? 4 : Slots;
  var line = min(member.transform(group), args.transforms - 1);
  let j = args.perLine.split(line);
  let k = j - args.done.quotient(j) * args.done.value;
  let input = args.input.from(args.lines.offsets(line)[0]);
  for (uint first = 0; first << args.teamShift < args.size; first += InFlight) {
    Number z[InFlight];
    [ForceUnroll]
    for (uint i = 0; i < InFlight; i++) {
      let element = min(member.share(first + i), args.size - 1);
      let at = j + element * args.perLine.value;
      let mirrors = Mirrored && at >= args.inputLength;
      let source = mirrors ? args.size * args.perLine.value - at : WeighsInput ? min(at, args.inputLength - 1) : at;
      z[i] = loadNumber(input, source * args.inputStride);
      if (WeighsInput) z[i] = times(z[i], loadNumber(args.inputWeights, source));
      if (WeighsInput && at != source) z[i] = Number(0);
      if (ToPairs) {
        z[i] = pairsFromSpectrum(z[i], loadNumber(input, (args.size - at) * args.inputStride), halfRoot(at), at);
      }
      if (mirrors != (args.inverse != 0)) z[i].y = -z[i].y;
    }
    [ForceUnroll]
    for (uint i = 0; i < InFlight; i++) {
      let element = member.share(first + i);
      if (element < args.size) {
        member[element] = Twiddled ? times(z[i], w(element * k, args.done.value * args.size)) : z[i];
      }
    }
  }
}

void write(Member member, uint group) {
  var line = member.transform(group);
  if (line >= args.transforms) return;
  let j = args.perLine.split(line);
  let k = j - args.done.quotient(j) * args.done.value;
  let output = args.output.from(args.lines.offsets(line)[1]);
  let scale = Number(1, args.inverse != 0 ? -1 : 1) * (FromPairs ? Real(0.5) : Real(1)) * args.scale.value;
  let start = (j - k) * args.size + k;
  let count = FromPairs ? args.size + 1 : args.size;
  for (uint first = 0; member.share(first) < count; first += 4) {
    Number z[4];
    [ForceUnroll]
    for (uint i = 0; i < 4; i++) {
      let element = min(member.share(first + i), count - 1);
      z[i] = (FromPairs ? spectrumAt(member, element) : member[element]) * scale;
      if (WeighsOutput) z[i] = times(z[i], loadNumber(args.outputWeights, start + element * args.done.value));
    }
    [ForceUnroll]
    for (uint i = 0; i < 4; i++) {
      let element = member.share(first + i);
      let at = FromPairs ? element : start + element * args.done.value;
      if (element < count && at < args.outputLength) storeNumber(output, at * args.outputStride, z[i]);
      let opposite = 2 * args.size - at;
      if (FromPairs && at < args.size && opposite < args.outputLength) {
        storeNumber(output, opposite * args.outputStride, conjugate(z[i]));
      }
    }
  }
}

// A thread does whole butterflies, in its registers.
[ForceInline]
void stepOf<let Factor : uint>(Member member, uint factor, uint done) {
  if ((Steps >> Factor & 1) == 0 || factor != Factor) return;
  static const uint Rounds = (Slots + Factor - 1) / Factor;
  let count = args.size / Factor;
  Number roots[Factor];
  [ForceUnroll]
  for (uint i = 0; i < Factor; i++) {
    roots[i] = Factor % 2 == 1 && i > 0 && i <= Factor / 2 ? halfRoot(2 * i * count) : Number(0);
  }

  Number z[Rounds][Factor];
  [ForceUnroll]
  for (uint round = 0; round < Rounds; round++) {
    [ForceUnroll]
    for (uint r = 0; r < Factor; r++) z[round][r] = member[min(member.share(round), count - 1) + r * count];
  }
  GroupMemoryBarrierWithGroupSync();
  [ForceUnroll]
  for (uint round = 0; round < Rounds; round++) {
    let j = member.share(round);
    if (j < count) {
      let k = j - smallQuotient(j, done) * done;
      var own = z[round];
      if (done > 1) {
        [ForceUnroll]
        for (uint r = 1; r < Factor; r++) own[r] = times(own[r], loadNumber(args.twiddles, r * done + k));
      }
      if (Factor % 2 == 0) own = byHalving(own);
      if (Factor % 2 == 1) own = bySymmetry(own, roots);
      [ForceUnroll]
      for (uint q = 0; q < Factor; q++) member[(j - k) * Factor + k + q * done] = own[q];
    }
  }
}

// A thread makes single results, each from all of its butterfly's numbers.
Number largeButterfly(Member member, uint element, uint factor, uint done) {
  let block = smallQuotient(element, done * factor);
  let position = element - block * done * factor;
  let first = block * done + position - smallQuotient(position, done) * done;
  let stride = smallQuotient(args.size, factor);
  let turn = position * smallQuotient(stride, done);
  var sum = member[first];
  for (uint r = 1, root = turn; r < factor; r++, root += root + turn < args.size ? turn : turn - args.size) {
    let z = member[first + r * stride];
    let twiddle = halfRoot(2 * root);
    sum = fma(z, twiddle.xx, fma(Number(-z.y, z.x), twiddle.yy, sum));
  }
  return sum;
}

void largeStep(Member member, uint factor, uint done) {
  Number z[Slots];
  [ForceUnroll]
  for (uint i = 0; i < Slots; i++) {
    z[i] = member.share(i) < args.size ? largeButterfly(member, member.share(i), factor, done) : Number(0);
  }
  GroupMemoryBarrierWithGroupSync();
  [ForceUnroll]
  for (uint i = 0; i < Slots; i++) {
    if (member.share(i) < args.size) member[member.share(i)] = z[i];
  }
}

void kernel(uint group, uint lane) {
  read(Member(lane, args.readsAcross != 0), group);
  GroupMemoryBarrierWithGroupSync();
  let member = Member(lane, false);
  var factors = args.factors;
  for (uint done = 1; done < args.size;) {
    let factor = factors.next();
    stepOf<16>(member, factor, done);
    stepOf<8>(member, factor, done);
    stepOf<4>(member, factor, done);
    stepOf<2>(member, factor, done);
    stepOf<3>(member, factor, done);
    stepOf<5>(member, factor, done);
    stepOf<7>(member, factor, done);
    stepOf<11>(member, factor, done);
    stepOf<13>(member, factor, done);
    if ((Steps & 1) != 0 && factor > 16) largeStep(member, factor, done);
    GroupMemoryBarrierWithGroupSync();
    done *= factor;
  }
  write(Member(lane, args.writesAcross != 0), group);
}
