// A convolution's weight gradient: for each group, gradient[position, filter] times the input's patches, summed over
// the positions. The gradient is packed like the input.
#include "kernels/gemm/core.slang"
#include "ops/conv/patches.slang"

struct Args {
  Schedule schedule;
  Output<In> output;  // [group, filter, tap, channel], the channels without their padding
  Input<In> input;
  Input<In> gradient;
  Patches patches;
  uint paddedFilters;
  uint channels;
  uint filterStride;
  uint tapStride;
  uint channelStride;
}

struct A : IOperand {
  static const bool alongK = false;
  DenseLine<false> dense;

  __init(uint group, uint filter) {
    dense = DenseLine<false>(group * args.paddedFilters, filter, args.schedule.m, 0);
  }

  Pack<In> load(uint k, uint end) {
    return dense.load(args.gradient, args.schedule.batches.value * args.paddedFilters, k, end);
  }
}

struct B : IOperand {
  static const bool alongK = false;
  Reach tap;

  __init(uint group, uint index) {
    tap = args.patches.tap(index < args.schedule.n ? index : 0);
    tap.offset += group * args.patches.channels.value;
  }

  Pack<In> load(uint k, uint end) { return args.patches.load(args.input, args.patches.position(0, k), tap, k < end); }
}

struct Row {
  uint offset;
  __init(uint group, uint filter) { offset = (group * args.schedule.m + filter) * args.filterStride; }
}

struct Column {
  uint tap;
  uint channel;

  __init(uint group, uint index) {
    tap = index;
    channel = args.patches.channels.split(tap);
  }
}

void finish(Row row, Column column, RunOfSums sums) {
  if (column.channel >= args.channels) return;
  args.output.store(row.offset + column.tap * args.tapStride + column.channel * args.channelStride, sums[0]);
}
