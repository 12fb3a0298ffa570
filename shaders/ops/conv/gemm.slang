// A convolution as the product of its filters, packed as [group, filter, tap, channel], and its input's patches.
//
// With `phases` above 1, filter (channel, phase) gives output[channel, position phases + phase + shift] along the
// innermost axis: a transposed convolution, with no multiplying by the zeros between its inputs.
//
// The product's columns are what runs along the output's memory, so there is a shader for each layout.
#include "kernels/gemm/core.slang"
#include "ops/conv/patches.slang"

struct Args {
  Schedule schedule;
  Output<In> output;
  Input<In> input;
  Input<In> filters;
  Input<In> bias;  // may be null
  Patches patches;
  Divisor phases;
  int shift;
  uint width;
  uint channelsPerGroup;
  uint batchStride;
  uint channelStride;
  uint strides[Dims];
#ifdef FUSED
  Fusion fusion;
#endif
}

struct FilterLine : IOperand {
  static const bool alongK = true;
  DenseLine<true> dense;

  __init(uint group, uint filter) {
    let filters = ChannelsLast ? args.schedule.n : args.schedule.m;
    dense = DenseLine<true>(group * filters * args.schedule.k, filter, filters, args.schedule.k);
  }

  Pack<In> load(uint k, uint end) { return dense.load(args.filters, 0, k, end); }
}

struct PatchLine : IOperand {
  static const bool alongK = true;
  Reach position;

  __init(uint group, uint index) {
    position = args.patches.position(group, min(index, (ChannelsLast ? args.schedule.m : args.schedule.n) - 1));
  }

  Pack<In> load(uint k, uint end) { return args.patches.load(args.input, position, args.patches.tap(k), k < end); }
}

struct FilterPlace {
  uint channel;
  uint phase;

  __init(uint group, uint filter) {
    channel = filter;
    phase = args.phases.split(channel);
    channel += group * args.channelsPerGroup;
  }
}

struct PositionPlace {
  uint offset;
  int x;

  [ForceInline]
  __init(uint group, uint index) {
    var rest = index;
    x = int(args.patches.axes[0].positions.split(rest) * args.phases.value) + args.shift;
    offset = 0;
    [ForceUnroll]
    for (int d = 1; d < Dims; d++) offset += args.patches.axes[d].positions.split(rest) * args.strides[d];
    offset += rest * args.batchStride;
  }
}

void store(FilterPlace filter, PositionPlace position, RunOfSums sums) {
  let x = uint(position.x) + filter.phase;
  if (x >= args.width) return;
  let place = position.offset + x * args.strides[0] + filter.channel * args.channelStride;
#ifdef FUSED
  args.fusion.finish<Run>(place, filter.channel, sums, sums);
#else
  var results = Pack<In>();
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) results.set(i, sums[i] + args.bias.loadOr(filter.channel + (ChannelsLast ? i : 0), Sum(0)));
  args.output.storePack<Run>(place, results);
#endif
}
