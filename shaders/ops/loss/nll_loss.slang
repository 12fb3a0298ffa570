// Each label's negative log-likelihood, and its weight.
#include "ops/loss/nll_labels.slang"

struct Args {
  Input<Element> scores;
  Output<Loss> losses;
  Output<Loss> weights;  // may be null
  Labels labels;
}

void kernel(uint group, uint lane) {
  let thread = group * GroupSize + lane;
  if (thread >= args.labels.count) return;
  uint place;
  T weight;
  let counts = args.labels.find(thread, place, weight);
  args.losses.store(thread, counts ? -weight * args.scores.load(place) : T(0));
  if (!args.weights.isNull) args.weights.store(thread, weight);
}
