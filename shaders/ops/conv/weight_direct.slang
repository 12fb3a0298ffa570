// The weight gradient of small groups. A subgroup sums one weight's products over one span of the positions.
#include "ops/conv/taps.slang"

struct Args {
  Memory<F32> partials;  // [span, weight]
  Memory<In> input;
  Memory<In> gradient;
  uint count;
  uint positions;
  uint positionsPerSpan;
  Divisor weights;
  Divisor taps;
  Divisor channels;
  Geometry geometry;
}

void kernel(uint group, uint lane) {
  let index = (group * GroupSize + lane) / SUBGROUP_SIZE;
  if (index >= args.count) return;
  var span = index;
  var filter = args.weights.split(span);
  let tap = args.taps.split(filter);
  let channel = args.channels.split(filter) + args.geometry.filters.quotient(filter) * args.channels.value;
  let input = args.input.from(channel * args.geometry.inputChannelStride);
  let gradient = args.gradient.from(filter * args.geometry.outputChannelStride);

  float sum = 0;
  let end = min((span + 1) * args.positionsPerSpan, args.positions);
  for (uint at = span * args.positionsPerSpan + lane % SUBGROUP_SIZE; at < end; at += SUBGROUP_SIZE) {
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
