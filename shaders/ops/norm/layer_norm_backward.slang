// The gradient of layer norm's input, for rows that fit in registers. With g = dy weight and z = (x - mean) rstd,
// it is rstd (g - mean(g) - z mean(g z)). RMS norm, which is not Centered, has no mean(g).
import lib.math;

typealias Element = given::Element;
typealias Parameter = given::Parameter;
typealias Statistic = given::Statistic;
static const bool Centered = given::Centered;

typealias T = Element.Value;
static const uint StateBytes = 2 * sizeof(T);
#include "kernels/rows.slang"

struct Args {
  Output<Element> gradInput;
  Input<Element> gradOutput;
  Input<Element> input;
  Input<Statistic> mean;
  Input<Statistic> rstd;
  Input<Parameter> weight;
  Rows rows;
}

void kernel(uint group, uint lane) {
  let part = RowPart(args.rows, group, lane);
  var g = part.load(args.gradOutput);
  var z = part.load(args.input);
  let mean = Centered ? args.mean.load(part.row) : T(0);
  let rstd = args.rstd.load(part.row);
  Held products;
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) {
    let weight = loadValuesOr<T, Width, Parameter>(args.weight, part.column(c), T(1));
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      g.values[c][i] *= weight[i];
      z.values[c][i] = (z.values[c][i] - mean) * rstd;
      products.values[c][i] = g.values[c][i] * z.values[c][i];
    }
  }
  let sums = Centered ? mergeTeam(Totals(part.ownSum(products), part.ownSum(g)), lane, part.team)
                      : Totals(part.sum(products), 0);
  let slope = math::divide(sums.first, T(part.columns));
  let offset = math::divide(sums.second, T(part.columns));
  EACH_HELD g.values[c][i] = rstd * fma(-z.values[c][i], slope, g.values[c][i] - offset);
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) part.store(args.gradInput, c, g.values[c]);
}
