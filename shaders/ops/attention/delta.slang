// Pairs each query's logSumExp with sum(gradOutput * output), for backward.slang. `Team` lanes share a query.
#include "ops/attention/problem.slang"

static const uint Team = given::Team;

struct Args {
  Problem problem;
  Heads gradOutput;
  Heads output;
  Input<F32> logSumExps;
  Output<F32> statistics;
}

void kernel(uint group, uint lane) {
  let count = args.problem.batches * args.problem.heads * args.problem.queries;
  let index = min(group * (GroupSize / Team) + lane / Team, count - 1);
  let head = index / args.problem.queries;
  let query = index % args.problem.queries;
  let grads = args.problem.byQuery(args.gradOutput, head);
  let outputs = args.problem.byQuery(args.output, head);
  var delta = 0.0;
  [ForceUnroll]
  for (uint step = 0; step < Width / PackSize / Team; step++) {
    let column = (step * Team + lane % Team) * PackSize;
    let grad = grads.load<PackSize>(query, column);
    let output = outputs.load<PackSize>(query, column);
    [ForceUnroll]
    for (uint j = 0; j < PackSize; j++) delta = fma(grad.get(j), output.get(j), delta);
  }
  delta = teamSum<Team>(delta);
  if (lane % Team == 0) {
    args.statistics.storePack<2>(2 * index, Pack<F32>(asuint(float4(args.logSumExps.load(index), delta, 0, 0))));
  }
}
