// The gradient of softmax, y (dy - sum(dy y)), or with Log of its logarithm, dy - e^y sum(dy).

typealias Out = given::Out;
typealias In = given::In;
static const bool Log = given::Log;

typealias T = In.Value;
static const uint StateBytes = sizeof(T);
#include "kernels/rows.slang"
#include "ops/reduction/weights.slang"

struct Args {
  Output<Out> gradInput;
  Input<In> gradOutput;
  Input<In> output;
  Rows rows;
}

void kernel(uint group, uint lane) {
  let part = RowPart(args.rows, group, lane);
  let dy = part.load(args.gradOutput);
  let y = part.load(args.output);
  Held terms;
  EACH_HELD terms.values[c][i] = Log ? dy.values[c][i] : dy.values[c][i] * y.values[c][i];
  let total = part.sum(terms);
  EACH_HELD {
    terms.values[c][i] = Log ? fma(-weightOf(y.values[c][i]), total, dy.values[c][i])
                             : y.values[c][i] * (dy.values[c][i] - total);
  }
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) part.store(args.gradInput, c, terms.values[c]);
}
