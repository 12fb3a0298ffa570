// Layer norm of rows that fit in registers. RMS norm is the same, but not Centered.
import lib.math;

typealias T = Element.Value;
typealias Statistic = Plain<T, sizeof(T)>;
static const uint Fields = 1;
#include "kernels/rows.slang"

struct Args {
  Memory<Element> output;
  Memory<Statistic> mean;
  Memory<Statistic> rstd;
  Memory<Element> input;
  Memory<Parameter> weight;
  Memory<Parameter> bias;
  Scalar<Element> eps;
  Rows rows;
}

void kernel(uint group, uint lane) {
  let share = Share(args.rows, group, lane);
  var x = share.load(args.input);
  let mean = Centered ? math::divide(share.sum(x), T(share.columns)) : T(0);
  Held squares;
  EACH_HELD {
    if (Centered) x.values[c][i] -= mean;
    squares.values[c][i] = x.values[c][i] * x.values[c][i];
  }
  let rstd = math::rsqrt(math::divide(share.sum(squares), T(share.columns)) + args.eps.value);
  if (share.leads) {
    if (Centered) args.mean.store(share.row, mean);
    args.rstd.store(share.row, rstd);
  }

  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) {
    let weight = loadValuesOr<T, Width, Parameter>(args.weight, share.column(c), T(1));
    let bias = loadValuesOr<T, Width, Parameter>(args.bias, share.column(c), T(0));
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) x.values[c][i] = fma(x.values[c][i] * rstd, weight[i], bias[i]);
  }
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) share.store(args.output, c, x.values[c]);
}
