// Softmax, or with Log its logarithm, of rows that fit in registers.

typealias Out = given::Out;
typealias In = given::In;
static const bool Log = given::Log;

typealias T = In.Value;
static const uint StateBytes = sizeof(T);
#include "kernels/rows.slang"
#include "ops/reduction/weights.slang"

struct Args {
  Output<Out> output;
  Input<In> input;
  uint safe;
  Rows rows;
}

// It may lose a NaN, which the sum then finds.
struct Larger : IState {
  T value;

  static Larger identity() { return { lowest(T(0)) }; }
  Larger merge(Larger other) { return { max(value, other.value) }; }
}

void kernel(uint group, uint lane) {
  let part = RowPart(args.rows, group, lane);
  var x = part.load(args.input);
  var largest = x.values[0][0];
  EACH_HELD largest = max(largest, x.values[c][i]);
  let shift = shiftOf(mergeTeam(Larger(largest), lane, part.team).value);

  Held weights;
  EACH_HELD {
    x.values[c][i] -= shift;
    weights.values[c][i] = weightOf(x.values[c][i]);
  }
  let total = part.sum(weights);
  let factor = Log ? math::log(total) : scaleOf(total, args.safe != 0);
  EACH_HELD x.values[c][i] = Log ? x.values[c][i] - factor : weights.values[c][i] * factor;
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) part.store(args.output, c, x.values[c]);
}
