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

typealias Element = given::Element;
typealias Parameter = given::Parameter;
typealias Statistic = given::Statistic;
typealias Wide = given::Wide;  // Element's compute type
static const bool ChannelsLast = given::ChannelsLast;
static const bool PerChannel = given::PerChannel;
static const bool Backward = given::Backward;
static const uint Unroll = given::Unroll;
static const uint Width = given::Width;

typealias T = Element.Value;

struct Args {
  Output<Element> output;
  Input<Element> input;
  Input<Element> gradOutput;
  Input<Parameter> weight;
  Input<Parameter> bias;
  Input<Statistic> mean;
  Input<Statistic> varianceOrRstd;
  Input<Wide> sum;
  Input<Wide> moment;
  Scalar<Element> eps;
  uint isVariance;  // or else rstd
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
struct Affine {
  T mean, scale, slope, offset;

  T at(T x, T dy) {
    if (!Backward) return fma(x - mean, scale, offset);
    return args.moment.isNull ? dy * scale : fma(dy, scale, fma(x - mean, slope, offset));
  }
}

[ForceInline]
T[Count] statistics<let Count : uint, D : IDtype>(Input<D> memory, uint batch, uint channel) {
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
Affine[Count] mapsOf<let Count : uint>(uint batch, uint channel) {
  let weight = loadValuesOr<T, Count, Parameter>(args.weight, channel, T(1));
  let bias = loadValuesOr<T, Count, Parameter>(args.bias, channel, T(0));
  let mean = statistics<Count, Statistic>(args.mean, batch, channel);
  let varianceOrRstd = statistics<Count, Statistic>(args.varianceOrRstd, batch, channel);
  let sum = statistics<Count, Wide>(args.sum, batch, channel);
  let moment = statistics<Count, Wide>(args.moment, batch, channel);
  Affine maps[Count];
  [ForceUnroll]
  for (uint i = 0; i < Count; i++) {
    let rstd = PerChannel && args.isVariance != 0 ? math::rsqrt(varianceOrRstd[i] + args.eps.value) : varianceOrRstd[i];
    let scale = rstd * weight[i];
    let perElement = math::divide(PerChannel ? -scale : -rstd, T(args.population));
    maps[i] = { mean[i], scale, perElement * rstd * moment[i], Backward ? perElement * sum[i] : bias[i] };
  }
  return maps;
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
  let maps = mapsOf<Width>(batch, channel);
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    var pack = Pack<Element>();
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) pack.set(i, maps[i].at(operands[u].x.get(i), operands[u].dy.get(i)));
    if (first + u < positions) args.output.storePack<Width>(places[u], pack);
  }
}

Affine mapOfPlane(uint plane) {
  var batch = plane;
  let channel = args.channels.split(batch);
  return mapsOf<1>(batch, channel)[0];
}

// A thread has one aligned chunk of the whole tensor, which may reach into the next plane but no further.
void alongPositions(uint thread) {
  let place = thread * Width;
  let operands = Operands(place);
  var plane = place;
  let left = args.positions.value - args.positions.split(plane);
  let own = mapOfPlane(plane);
  var next = own;
  if (Width > 1 && left < Width && place + left < args.elements) next = mapOfPlane(plane + 1);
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
