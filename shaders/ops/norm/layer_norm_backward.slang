// The gradient of layer norm's input, for rows that fit in registers. With g = dy weight and z = (x - mean) rstd,
// it is rstd (g - mean(g) - z mean(g z)). RMS norm, which is not Centered, has no mean(g).
import lib.math;

typealias T = Element.Value;
typealias Statistic = Plain<T, sizeof(T)>;
static const uint Fields = Centered ? 2 : 1;
#include "kernels/rows.slang"

struct Args {
  Memory<Element> gradInput;
  Memory<Element> gradOutput;
  Memory<Element> input;
  Memory<Statistic> mean;
  Memory<Statistic> rstd;
  Memory<Parameter> weight;
  Rows rows;
}

void kernel(uint group, uint lane) {
  let share = Share(args.rows, group, lane);
  var g = share.load(args.gradOutput);
  var z = share.load(args.input);
  let mean = Centered ? args.mean.load(share.row) : T(0);
  let rstd = args.rstd.load(share.row);
  Held products;
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) {
    let weight = loadValuesOr<T, Width, Parameter>(args.weight, share.column(c), T(1));
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      g.values[c][i] *= weight[i];
      z.values[c][i] = (z.values[c][i] - mean) * rstd;
      products.values[c][i] = g.values[c][i] * z.values[c][i];
    }
  }
  let sums = mergeTeam<Add>(State(share.ownSum(products), Centered ? share.ownSum(g) : T(0)), lane, share.team);
  let slope = math::divide(sums.x, T(share.columns));
  let offset = math::divide(sums.y, T(share.columns));
  EACH_HELD g.values[c][i] = rstd * fma(-z.values[c][i], slope, g.values[c][i] - offset);
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) share.store(args.gradInput, c, g.values[c]);
}
