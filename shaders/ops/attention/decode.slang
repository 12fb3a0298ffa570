// Attention for a few queries. A group takes one query and a split of the keys. Each team of `Team` lanes reads whole
// rows and keeps a softmax of its own; the teams are merged at the end. With several splits, merge.slang follows.
#include "ops/attention/problem.slang"

static const uint Team = given::Team;

struct Args {
  Problem problem;
  OutputHeads output;
  Output<F32> logSumExps;
  Output<F32> partials;  // for each query and split: the sums, the reference and the total. Null with one split.
  uint splits;
  uint keysPerSplit;
}

static const uint Teams = GroupSize / Team;
static const uint Packs = Width / PackSize / Team;  // of a row, in each lane
static const uint Unroll = Packs < 4 ? 4 / Packs : 1;  // keys in flight

groupshared float teamSums[Teams][Width];
groupshared float teamReferences[Teams];
groupshared float teamTotals[Teams];

void kernel(uint group, uint lane) {
  // Queries that read the same keys are neighbours, so that they meet in the cache.
  let count = args.problem.batches * args.problem.heads * args.problem.queries;
  let index = group % count;
  let split = group / count;
  let head = index / args.problem.queries;
  let query = index % args.problem.queries;
  let team = lane / Team;
  var keys = args.problem.byKey(args.problem.key, head);
  var values = args.problem.byKey(args.problem.value, head);
  keys.rows = values.rows = min((split + 1) * args.keysPerSplit, args.problem.keysBefore(query + 1));
  let mask = args.problem.maskOf(head);

  let queries = args.problem.byQuery(args.problem.query, head);
  Pack<Element> own[Packs];
  [unroll]
  for (uint p = 0; p < Packs; p++) own[p] = queries.load<PackSize>(query, (p * Team + lane % Team) * PackSize);

  float sums[Packs * PackSize] = {};
  var reference = noScore();
  var total = 0.0;
  for (uint first = split * args.keysPerSplit; first < keys.rows; first += Teams * Unroll) {
    Pack<Element> keyPacks[Unroll][Packs];
    Pack<Element> valuePacks[Unroll][Packs];
    [unroll]
    for (uint n = 0; n < Unroll * Packs; n++) {
      let key = first + n / Packs * Teams + team;
      let column = (n % Packs * Team + lane % Team) * PackSize;
      // Most of a static cache is masked out, and need not be read.
      let row = Masked && args.problem.score(0, mask, query, key) == noScore() ? keys.rows : key;
      keyPacks[n / Packs][n % Packs] = keys.load<PackSize>(row, column);
      valuePacks[n / Packs][n % Packs] = values.load<PackSize>(row, column);
    }
    float scores[Unroll];
    var largest = reference;
    [unroll]
    for (uint u = 0; u < Unroll; u++) {
      var product = 0.0;
      [unroll]
      for (uint n = 0; n < Packs * PackSize; n++) {
        product = fma(own[n / PackSize].get(n % PackSize), keyPacks[u][n / PackSize].get(n % PackSize), product);
      }
      let key = first + u * Teams + team;
      let score = args.problem.score(teamSum<Team>(product), mask, query, key);
      scores[u] = key < keys.rows ? score : noScore();
      largest = max(largest, scores[u]);
    }
    let factor = weight(reference, usable(largest));
    reference = largest;
    total *= factor;
    [unroll]
    for (uint n = 0; n < Packs * PackSize; n++) sums[n] *= factor;
    [unroll]
    for (uint u = 0; u < Unroll; u++) {
      let w = weight(scores[u], usable(reference));
      total += w;
      [unroll]
      for (uint n = 0; n < Packs * PackSize; n++) sums[n] = fma(w, valuePacks[u][n / PackSize].get(n % PackSize), sums[n]);
    }
  }

  if (lane % Team == 0) teamReferences[team] = reference;
  GroupMemoryBarrierWithGroupSync();
  var largest = reference;
  for (uint t = 0; t < Teams; t++) largest = max(largest, teamReferences[t]);
  let factor = weight(reference, usable(largest));
  if (lane % Team == 0) teamTotals[team] = total * factor;
  [unroll]
  for (uint n = 0; n < Packs * PackSize; n++) {
    teamSums[team][(n / PackSize * Team + lane % Team) * PackSize + n % PackSize] = sums[n] * factor;
  }
  GroupMemoryBarrierWithGroupSync();

  let output = args.problem.byQuery(args.output, head).from(query);
  let partial = args.partials.from((index * args.splits + split) * (output.width + 2));
  for (uint column = lane; column < output.width; column += GroupSize) {
    var sum = 0.0;
    total = 0;
    for (uint t = 0; t < Teams; t++) {
      sum += teamSums[t][column];
      total += teamTotals[t];
    }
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
