// Softmax, or with Log its logarithm, of rows that fit in registers.
typealias T = In.Value;
static const uint Fields = 1;
#include "kernels/rows.slang"
#include "kernels/reducers/softmax.slang"

struct Args {
  Memory<Out> output;
  Memory<In> input;
  uint safe;
  Rows rows;
}

// It may lose a NaN, which the sum then finds.
struct Larger : IMerge {
  static State merge(State a, State b) { return State(max(a.x, b.x)); }
}

void kernel(uint group, uint lane) {
  let share = Share(args.rows, group, lane);
  var x = share.load(args.input);
  var largest = x.values[0][0];
  EACH_HELD largest = max(largest, x.values[c][i]);
  let shift = shiftOf(mergeTeam<Larger>(State(largest), lane, share.team).x);

  Held weights;
  EACH_HELD {
    x.values[c][i] -= shift;
    weights.values[c][i] = weightOf(x.values[c][i]);
  }
  let total = share.sum(weights);
  let factor = Log ? math::log(total) : scaleOf(total, args.safe != 0);
  EACH_HELD x.values[c][i] = Log ? x.values[c][i] - factor : weights.values[c][i] * factor;
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) share.store(args.output, c, x.values[c]);
}
