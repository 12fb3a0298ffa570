// The gradient of softmax, y (dy - sum(dy y)), or with Log of its logarithm, dy - e^y sum(dy).
typealias T = In.Value;
static const uint Fields = 1;
#include "kernels/rows.slang"
#include "kernels/reducers/softmax.slang"

struct Args {
  Memory<Out> gradInput;
  Memory<In> gradOutput;
  Memory<In> output;
  Rows rows;
}

void kernel(uint group, uint lane) {
  let share = Share(args.rows, group, lane);
  let dy = share.load(args.gradOutput);
  let y = share.load(args.output);
  Held terms;
  EACH_HELD terms.values[c][i] = Log ? dy.values[c][i] : dy.values[c][i] * y.values[c][i];
  let total = share.sum(terms);
  EACH_HELD {
    terms.values[c][i] = Log ? fma(-weightOf(y.values[c][i]), total, dy.values[c][i])
                             : y.values[c][i] * (dy.values[c][i] - total);
  }
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) share.store(args.gradInput, c, terms.values[c]);
}
