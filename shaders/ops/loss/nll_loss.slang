// The negative log-likelihood of [batch][class][position] scores, a thread for each label. Forwards, it gives each
// label's loss and weight. Backward, it writes each label's one element of a gradient that is otherwise zero.
import lib.index;
import lib.math;
import lib.memory;

typealias T = Element.Value;

struct Args {
  Memory<Element> scores;  // or their gradient
  Memory<Loss> losses;     // or their gradient
  Memory<Loss> weights;    // of each label, or Backward, what to divide by; may be null
  Memory<Label> labels;
  Memory<Element> classWeights;  // may be null
  Scalar<I64> ignored;
  Fault fault;
  uint count;
  uint classes;
  uint lossStride;
  uint batchStride, classStride, positionStride;
  Divisor positions;
}

void kernel(uint group, uint lane) {
  let thread = group * GroupSize + lane;
  if (thread >= args.count) return;
  let label = int64_t(args.labels.load(thread));
  let inRange = uint64_t(label) < args.classes;
  if (label != args.ignored.value && !inRange) args.fault.raise();

  var loss = T(0);
  var weight = T(0);
  if (label != args.ignored.value && inRange) {
    var batch = thread;
    let position = args.positions.split(batch);
    let place = batch * args.batchStride + uint(label) * args.classStride + position * args.positionStride;
    weight = args.classWeights.loadOr(uint(label), T(1));
    if (Backward) {
      let grad = args.losses.load(thread * args.lossStride).to<T>();
      args.scores.store(place, -weight * math::divide(grad, args.weights.loadOr(0, 1).to<T>()));
    } else {
      loss = -weight * args.scores.load(place);
    }
  }
  if (Backward) return;
  args.losses.store(thread, loss);
  if (!args.weights.isNull) args.weights.store(thread, weight);
}
