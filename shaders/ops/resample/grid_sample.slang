// A thread samples one point in a split of the channels.
#include "ops/resample/grid.slang"

struct Args {
  Output<Element> output;  // contiguous
  uint channelsPerThread;
  uint groupsPerSplit;
  Sampler sampler;
}

void kernel(uint group, uint lane) {
  let point = group % args.groupsPerSplit * GroupSize + lane;
  if (point >= args.sampler.count) return;
  var image = point;
  let position = args.sampler.points.split(image);
  let taps = args.sampler.taps(point);
  let first = group / args.groupsPerSplit * args.channelsPerThread;
  for (uint c = first; c < min(first + args.channelsPerThread, args.sampler.channels); c++) {
    let plane = args.sampler.input.from(image * args.sampler.batchStride + c * args.sampler.channelStride);
    var sum = T(0);
    [ForceUnroll]
    for (uint n = 0; n < Corners; n++) {
      let corner = cornerOf(taps, n);
      sum = fma(read(plane, corner), corner.weight, sum);
    }
    args.output.store((image * args.sampler.channels + c) * args.sampler.points.value + position, sum);
  }
}
