// Joins the splits of decode.slang. A team takes one column of one query, and its lanes share the splits.
#include "ops/attention/problem.slang"

static const uint MaxSplits = given::MaxSplits;
static const uint Team = given::Team;

struct Args {
  Problem problem;
  OutputHeads output;
  Output<F32> logSumExps;
  Input<F32> partials;
  uint splits;
}

void kernel(uint group, uint lane) {
  let width = args.output.width;
  let count = args.problem.batches * args.problem.heads * args.problem.queries;
  let place = (group * GroupSize + lane) / Team;
  let index = min(place / width, count - 1);
  let column = place % width;

  float3 parts[MaxSplits / Team];
  var largest = noScore();
  [ForceUnroll]
  for (uint i = 0; i < MaxSplits / Team; i++) {
    let split = i * Team + lane % Team;
    let partial = args.partials.from((index * args.splits + min(split, args.splits - 1)) * (width + 2));
    let loaded = float3(partial.load(column), partial.load(width), partial.load(width + 1));
    parts[i] = select(bool3(split < args.splits), loaded, float3(0, noScore(), 0));
    largest = max(largest, parts[i].y);
  }
  [ForceUnroll]
  for (uint step = 1; step < Team; step *= 2) largest = max(largest, WaveShuffle(largest, int(WaveGetLaneIndex() ^ step)));
  var sums = float2(0);
  [ForceUnroll]
  for (uint i = 0; i < MaxSplits / Team; i++) sums = fma(float2(weight(parts[i].y, usable(largest))), parts[i].xz, sums);
  let sum = teamSum<Team>(sums.x);
  let total = teamSum<Team>(sums.y);

  if (lane % Team != 0 || place / width >= count) return;
  let output = args.problem.byQuery(args.output, index / args.problem.queries).from(index % args.problem.queries);
  output.memory.store(column, sum * normalizer(total));
  if (column == 0) args.logSumExps.store(index, logSumExp(largest, total));
}
