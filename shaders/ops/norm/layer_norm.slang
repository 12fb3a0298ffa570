// Layer norm of rows that fit in registers. RMS norm is the same, but not Centered.
import lib.math;

typealias Element = given::Element;
typealias Parameter = given::Parameter;
typealias Statistic = given::Statistic;
static const bool Centered = given::Centered;

typealias T = Element.Value;
static const uint StateBytes = sizeof(T);
#include "kernels/rows.slang"

struct Args {
  Output<Element> output;
  Output<Statistic> mean;
  Output<Statistic> rstd;
  Input<Element> input;
  Input<Parameter> weight;
  Input<Parameter> bias;
  Scalar<Element> eps;
  Rows rows;
}

void kernel(uint group, uint lane) {
  let part = RowPart(args.rows, group, lane);
  var x = part.load(args.input);
  let mean = Centered ? math::divide(part.sum(x), T(part.columns)) : T(0);
  Held squares;
  EACH_HELD {
    if (Centered) x.values[c][i] -= mean;
    squares.values[c][i] = x.values[c][i] * x.values[c][i];
  }
  let rstd = math::rsqrt(math::divide(part.sum(squares), T(part.columns)) + args.eps.value);
  if (part.leads) {
    if (Centered) args.mean.store(part.row, mean);
    args.rstd.store(part.row, rstd);
  }

  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) {
    let weight = loadValuesOr<T, Width, Parameter>(args.weight, part.column(c), T(1));
    let bias = loadValuesOr<T, Width, Parameter>(args.bias, part.column(c), T(0));
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) x.values[c][i] = fma(x.values[c][i] * rstd, weight[i], bias[i]);
  }
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) part.store(args.output, c, x.values[c]);
}
