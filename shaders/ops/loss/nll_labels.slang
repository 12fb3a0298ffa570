// The labels of [batch][class][position] scores, for kernels with a thread for each.
import lib.index;
import lib.math;
import lib.memory;

typealias Element = given::Element;  // of the scores
typealias Loss = given::Loss;
typealias Label = given::Label;

typealias T = Element.Value;

struct Labels {
  Input<Label> values;
  Input<Element> classWeights;  // may be null
  Scalar<I64> ignored;
  Fault fault;
  uint count;
  uint classes;
  uint lossStride;
  uint batchStride, classStride, positionStride;
  Divisor positions;

  // The place of a label's score, and its weight. False if the label is ignored or out of range.
  bool find(uint thread, out uint place, out T weight) {
    let label = int64_t(values.load(thread));
    let inRange = uint64_t(label) < classes;
    if (label != ignored.value && !inRange) fault.raise();
    var batch = thread;
    let position = positions.split(batch);
    place = batch * batchStride + uint(label) * classStride + position * positionStride;
    weight = T(0);
    if (label == ignored.value || !inRange) return false;
    weight = classWeights.loadOr(uint(label), T(1));
    return true;
  }
}
