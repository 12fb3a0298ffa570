// The weight gradient of small groups. A subgroup sums one weight's products over one split of the positions.
#include "ops/conv/taps.slang"

struct Args {
  Output<F32> partials;  // [split, weight]
  Input<In> input;
  Input<In> gradient;
  uint count;
  uint positions;
  uint positionsPerSplit;
  Divisor weights;
  Divisor taps;
  Divisor channels;
  Geometry geometry;
}

void kernel(uint group, uint lane) {
  let index = (group * GroupSize + lane) / SUBGROUP_SIZE;
  if (index >= args.count) return;
  var split = index;
  var filter = args.weights.split(split);
  let tap = args.taps.split(filter);
  let channel = args.channels.split(filter) + args.geometry.filters.quotient(filter) * args.channels.value;
  let input = args.input.from(channel * args.geometry.inputChannelStride);
  let gradient = args.gradient.from(filter * args.geometry.outputChannelStride);

  float sum = 0;
  let end = min((split + 1) * args.positionsPerSplit, args.positions);
  for (uint at = split * args.positionsPerSplit + lane % SUBGROUP_SIZE; at < end; at += SUBGROUP_SIZE) {
    var batch = at;
    uint position[Dims];
    let place = args.geometry.locate(batch, position);
    uint offset;
    if (!args.geometry.meets(position, tap, offset)) continue;
    sum = fma(input.load(offset + batch * args.geometry.inputBatchStride),
              gradient.load(place + batch * args.geometry.outputBatchStride), sum);
  }
  sum = WaveActiveSum(sum);
  if (lane % SUBGROUP_SIZE == 0) args.partials.store(index, sum);
}
