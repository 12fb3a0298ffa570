// Joins the splits of decode.slang. A group takes one query, and has a thread for each column and for each split.
#include "ops/attention/problem.slang"

struct Args {
  Problem problem;
  OutputHeads output;
  Output<F32> logSumExps;
  Input<F32> partials;
  uint splits;
}

groupshared float references[GroupSize];
groupshared float totals[GroupSize];

void kernel(uint group, uint lane) {
  let output = args.problem.byQuery(args.output, group / args.problem.queries).from(group % args.problem.queries);
  let pitch = output.width + 2;
  let partials = args.partials.from(group * args.splits * pitch);
  if (lane < args.splits) {
    references[lane] = partials.load(lane * pitch + output.width);
    totals[lane] = partials.load(lane * pitch + output.width + 1);
  }
  GroupMemoryBarrierWithGroupSync();
  if (lane >= output.width) return;

  var largest = noScore();
  for (uint s = 0; s < args.splits; s++) largest = max(largest, references[s]);
  var sum = 0.0;
  var total = 0.0;
  for (uint s = 0; s < args.splits; s++) {
    let factor = weight(references[s], usable(largest));
    sum = fma(factor, partials.load(s * pitch + lane), sum);
    total = fma(factor, totals[s], total);
  }
  output.memory.store(lane, sum * normalizer(total));
  if (lane == 0) args.logSumExps.store(group, logSumExp(largest, total));
}
