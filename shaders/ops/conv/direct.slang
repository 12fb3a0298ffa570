// A convolution by its definition, a thread for each output: for depthwise and other groups too small to tile.
#include "lib/multiply_add.slang"
#include "ops/conv/taps.slang"

static const bool ChannelsLast = given::ChannelsLast;

struct Args {
  Output<In> output;
  Input<In> input;
  Input<In> weight;  // contiguous, in PyTorch's order
  Input<In> bias;    // may be null
  uint count;
  Divisor outputChannels;
  Geometry geometry;
}

void kernel(uint group, uint lane) {
  var batch = group * GroupSize + lane;
  if (batch >= args.count) return;
  var channel = ChannelsLast ? args.outputChannels.split(batch) : 0;
  uint position[Dims];
  let place = args.geometry.locate(batch, position);
  if (!ChannelsLast) channel = args.outputChannels.split(batch);

  let channels = args.geometry.channels;
  let filters = args.geometry.filters.value;
  var filterGroup = channel;
  let filter = args.geometry.filters.split(filterGroup);
  let input = args.input.from(batch * args.geometry.inputBatchStride + filterGroup * channels * args.geometry.inputChannelStride);
  let weight = args.weight.from((Transposed ? filterGroup * channels * filters + filter : channel * channels) * args.geometry.taps);
  let weightStride = (Transposed ? filters : 1) * args.geometry.taps;

  var sum = args.bias.loadOr(channel, In.Value(0));
  for (uint tap = 0; tap < args.geometry.taps; tap++) {
    uint offset;
    if (!args.geometry.meets(position, tap, offset)) continue;
    for (uint c = 0; c < channels; c++) {
      let x = input.load(offset + c * args.geometry.inputChannelStride);
      sum = multiplyAdd(x, weight.load(tap + c * weightStride), sum);
    }
  }
  args.output.store(place + batch * args.geometry.outputBatchStride + channel * args.geometry.outputChannelStride, sum);
}
