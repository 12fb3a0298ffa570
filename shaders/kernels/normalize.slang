// Applies known statistics and a weight and bias for each channel, to a dense [batch][channel][position] tensor,
// or with ChannelsLast to [batch][position][channel]. Statistics are [channel] if PerChannel, as in batch norm, and
// otherwise [batch][group of channels]. With z = (x - mean) rstd:
//
//   forwards   y = z weight + bias
//   Backward   dx = rstd (dy weight - (sum + z moment) / population)
//
// `sum` and `moment` add up dy weight and dy weight z over a statistic's elements; if PerChannel, they leave out the
// weight. Any of weight, bias, mean, sum and moment may be null.
import lib.index;
import lib.math;
import lib.values;

typealias T = Element.Value;
typealias Wide = Plain<T, sizeof(T)>;

struct Args {
  Memory<Element> output;
  Memory<Element> input;
  Memory<Element> gradOutput;
  Memory<Parameter> weight;
  Memory<Parameter> bias;
  Memory<Statistic> mean;
  Memory<Statistic> spread;
  Memory<Wide> sum;
  Memory<Wide> moment;
  Scalar<Element> eps;
  uint spreadIsVariance;  // or else rstd
  uint population;
  uint elements;
  uint threads;
  uint groups;
  Divisor groupSize;
  Divisor channels;
  Divisor positions;
  Divisor chunksPerPosition;
  Divisor stepsPerBatch;  // of Unroll positions
}

// What one channel of one batch element does to its elements.
struct Line {
  T mean, scale, slope, offset;

  T at(T x, T dy) {
    if (!Backward) return fma(x - mean, scale, offset);
    return args.moment.isNull ? dy * scale : fma(dy, scale, fma(x - mean, slope, offset));
  }
}

[ForceInline]
T[Count] statistics<let Count : uint, D : IDtype>(Memory<D> memory, uint batch, uint channel) {
  if (PerChannel) return loadValuesOr<T, Count, D>(memory, channel, T(0));
  T values[Count] = {};
  if (memory.isNull) return values;
  [ForceUnroll]
  for (uint i = 0; i < Count; i++) {
    values[i] = memory.load(batch * args.groups + args.groupSize.quotient(channel + i)).to<T>();
  }
  return values;
}

// Of `Count` channels, from an aligned one.
[ForceInline]
Line[Count] linesOf<let Count : uint>(uint batch, uint channel) {
  let weight = loadValuesOr<T, Count, Parameter>(args.weight, channel, T(1));
  let bias = loadValuesOr<T, Count, Parameter>(args.bias, channel, T(0));
  let mean = statistics<Count, Statistic>(args.mean, batch, channel);
  let spread = statistics<Count, Statistic>(args.spread, batch, channel);
  let sum = statistics<Count, Wide>(args.sum, batch, channel);
  let moment = statistics<Count, Wide>(args.moment, batch, channel);
  Line lines[Count];
  [ForceUnroll]
  for (uint i = 0; i < Count; i++) {
    let rstd = PerChannel && args.spreadIsVariance != 0 ? math::rsqrt(spread[i] + args.eps.value) : spread[i];
    let scale = rstd * weight[i];
    let share = math::divide(PerChannel ? -scale : -rstd, T(args.population));
    lines[i] = { mean[i], scale, share * rstd * moment[i], Backward ? share * sum[i] : bias[i] };
  }
  return lines;
}

struct Operands {
  Pack<Element> x, dy;

  __init(uint place) {
    x = args.input.loadPack<Width>(place);
    dy = Backward ? args.gradOutput.loadPack<Width>(place) : Pack<Element>();
  }
}

// A thread has one chunk of channels, at `Unroll` positions.
void acrossChannels(uint thread) {
  var batch = thread;
  let channel = args.chunksPerPosition.split(batch) * Width;
  let first = args.stepsPerBatch.split(batch) * Unroll;
  let positions = args.positions.value;
  uint places[Unroll];
  Operands operands[Unroll];
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    places[u] = (batch * positions + min(first + u, positions - 1)) * args.channels.value + channel;
    operands[u] = Operands(places[u]);
  }
  let lines = linesOf<Width>(batch, channel);
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    var pack = Pack<Element>();
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) pack.set(i, lines[i].at(operands[u].x.get(i), operands[u].dy.get(i)));
    if (first + u < positions) args.output.storePack<Width>(places[u], pack);
  }
}

Line lineOfPlane(uint plane) {
  var batch = plane;
  let channel = args.channels.split(batch);
  return linesOf<1>(batch, channel)[0];
}

// A thread has one aligned chunk of the whole tensor, which may reach into the next plane but no further.
void alongPositions(uint thread) {
  let place = thread * Width;
  let operands = Operands(place);
  var plane = place;
  let left = args.positions.value - args.positions.split(plane);
  let own = lineOfPlane(plane);
  var next = own;
  if (Width > 1 && left < Width && place + left < args.elements) next = lineOfPlane(plane + 1);
  var pack = Pack<Element>();
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) {
    let x = operands.x.get(i);
    let dy = operands.dy.get(i);
    pack.set(i, select(i < left, own.at(x, dy), next.at(x, dy)));
  }
  if (place + Width <= args.elements) {
    args.output.storePack<Width>(place, pack);
    return;
  }
  [ForceUnroll]
  for (uint i = 0; i + 1 < Width; i++) {
    if (place + i < args.elements) args.output.storeBits(place + i, pack.bits(i));
  }
}

void kernel(uint group, uint lane) {
  let thread = group * GroupSize + lane;
  if (thread >= args.threads) return;
  if (ChannelsLast) {
    acrossChannels(thread);
  } else {
    alongPositions(thread);
  }
}
