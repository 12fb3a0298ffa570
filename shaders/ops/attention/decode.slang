// Attention for a few queries. A group takes a split of the keys, and one query of each of `Sharing` heads that read
// the same keys. Each team of `Team` lanes reads whole rows and keeps a softmax of its own; the teams are merged at the
// end. With several splits, merge.slang follows.
#include "ops/attention/problem.slang"

static const uint Team = given::Team;
static const uint Sharing = given::Sharing;
static const uint Unroll = given::Unroll;  // keys in flight

struct Args {
  Problem problem;
  OutputHeads output;
  Output<F32> logSumExps;
  Output<F32> partials;  // for each query and split: the sums, the reference and the total. Null with one split.
  uint splits;
  uint keysPerSplit;
}

static const uint Teams = GroupSize / Team;
static const uint Subgroups = GroupSize / SUBGROUP_SIZE;
static const uint Packs = Width / PackSize / Team;  // of a row, in each lane
static const uint Owned = Packs * PackSize;

// Each subgroup's sums, reference and total.
groupshared float posted[Sharing][Subgroups][Width + 2];

typealias Part = Pack<Element>[Packs];

[ForceInline]
Part partOf(Matrix matrix, uint row, uint lane) {
  Part packs;
  [ForceUnroll]
  for (uint p = 0; p < Packs; p++) packs[p] = matrix.load<PackSize>(row, (p * Team + lane % Team) * PackSize);
  return packs;
}

// One query's softmax so far.
struct Running {
  float sums[Owned];
  float reference;
  float total;

  [ForceInline]
  [mutating]
  void raiseTo(float largest) {
    let factor = weight(reference, usable(largest));
    reference = largest;
    total *= factor;
    [ForceUnroll]
    for (uint n = 0; n < Owned; n++) sums[n] *= factor;
  }

  [ForceInline]
  [mutating]
  void add(Part query, Part keys[Unroll], Part values[Unroll], float biases[Unroll]) {
    float scores[Unroll];
    var largest = reference;
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      var product = 0.0;
      [ForceUnroll]
      for (uint n = 0; n < Owned; n++) {
        product = fma(query[n / PackSize].get(n % PackSize), keys[u][n / PackSize].get(n % PackSize), product);
      }
      let score = fma(teamSum<Team>(product), args.problem.scale, biases[u]);
      scores[u] = biases[u] == noScore() ? noScore() : score;
      largest = max(largest, scores[u]);
    }
    raiseTo(largest);
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      let w = weight(scores[u], usable(reference));
      total += w;
      [ForceUnroll]
      for (uint n = 0; n < Owned; n++) sums[n] = fma(w, values[u][n / PackSize].get(n % PackSize), sums[n]);
    }
  }

  [ForceInline]
  [mutating]
  void mergeSubgroup() {
    raiseTo(WaveActiveMax(reference));
    [ForceUnroll]
    for (uint step = Team; step < SUBGROUP_SIZE; step *= 2) {
      let other = int(WaveGetLaneIndex() ^ step);
      total += WaveShuffle(total, other);
      [ForceUnroll]
      for (uint n = 0; n < Owned; n++) sums[n] += WaveShuffle(sums[n], other);
    }
  }
}

void kernel(uint group, uint lane) {
  // Groups that read the same keys are neighbours, so that they meet in the cache.
  let count = args.problem.batches * args.problem.heads / Sharing * args.problem.queries;
  let split = group / count;
  let head = group % count / args.problem.queries * Sharing;
  let query = group % count % args.problem.queries;
  var keys = args.problem.byKey(args.problem.key, head);
  var values = args.problem.byKey(args.problem.value, head);
  keys.rows = values.rows = min((split + 1) * args.keysPerSplit, args.problem.keysBefore(query + 1));
  let mask = args.problem.maskOf(head);  // of all these heads

  Part queries[Sharing];
  Running running[Sharing];
  [ForceUnroll]
  for (uint h = 0; h < Sharing; h++) {
    queries[h] = partOf(args.problem.byQuery(args.problem.query, head + h), query, lane);
    running[h] = { {}, noScore(), 0 };
  }

  for (uint first = split * args.keysPerSplit; first < keys.rows; first += Teams * Unroll) {
    float biases[Unroll];
    var anySeen = false;
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      let key = first + u * Teams + lane / Team;
      let bias = args.problem.bias(mask, query, key);
      biases[u] = key < keys.rows ? bias : noScore();
      anySeen |= !(biases[u] == noScore());
    }
    // Most of a static cache is masked out, and need not be read.
    if (Masked && !WaveActiveAnyTrue(anySeen)) continue;
    Part keyParts[Unroll];
    Part valueParts[Unroll];
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      let row = biases[u] == noScore() ? keys.rows : first + u * Teams + lane / Team;
      keyParts[u] = partOf(keys, row, lane);
      valueParts[u] = partOf(values, row, lane);
    }
    [ForceUnroll]
    for (uint h = 0; h < Sharing; h++) running[h].add(queries[h], keyParts, valueParts, biases);
  }

  [ForceUnroll]
  for (uint h = 0; h < Sharing; h++) {
    running[h].mergeSubgroup();
    if (lane % SUBGROUP_SIZE >= Team) continue;
    [ForceUnroll]
    for (uint n = 0; n < Owned; n++) {
      posted[h][lane / SUBGROUP_SIZE][(n / PackSize * Team + lane % Team) * PackSize + n % PackSize] = running[h].sums[n];
    }
    if (lane % Team == 0) posted[h][lane / SUBGROUP_SIZE][Width] = running[h].reference;
    if (lane % Team == 0) posted[h][lane / SUBGROUP_SIZE][Width + 1] = running[h].total;
  }
  GroupMemoryBarrierWithGroupSync();

  for (uint place = lane; place < Sharing * Width; place += GroupSize) {
    let h = place / Width;
    let column = place % Width;
    var largest = noScore();
    [ForceUnroll]
    for (uint s = 0; s < Subgroups; s++) largest = max(largest, posted[h][s][Width]);
    var sum = 0.0;
    var total = 0.0;
    [ForceUnroll]
    for (uint s = 0; s < Subgroups; s++) {
      let factor = weight(posted[h][s][Width], usable(largest));
      sum = fma(factor, posted[h][s][column], sum);
      total = fma(factor, posted[h][s][Width + 1], total);
    }
    let index = (head + h) * args.problem.queries + query;
    let output = args.problem.byQuery(args.output, head + h).from(query);
    let partial = args.partials.from((index * args.splits + split) * (output.width + 2));
    if (column >= output.width) continue;
    if (args.partials.isNull) {
      output.memory.store(column, sum * normalizer(total));
      if (column == 0) args.logSumExps.store(index, logSumExp(largest, total));
    } else {
      partial.store(column, sum);
      if (column == 0) partial.store(output.width, largest);
      if (column == 0) partial.store(output.width + 1, total);
    }
  }
}
