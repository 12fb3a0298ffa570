// Writes each label's one element of a gradient that is otherwise zero.
#include "ops/loss/nll_labels.slang"

struct Args {
  Output<Element> gradScores;
  Input<Loss> gradLosses;
  Input<Loss> totalWeight;  // what to divide by; may be null
  Labels labels;
}

void kernel(uint group, uint lane) {
  let thread = group * GroupSize + lane;
  uint place;
  T weight;
  if (thread >= args.labels.count) return;
  if (!args.labels.find(thread, place, weight)) return;
  let grad = args.gradLosses.load(thread * args.labels.lossStride).to<T>();
  args.gradScores.store(place, -weight * math::divide(grad, args.totalWeight.loadOr(0, 1).to<T>()));
}
