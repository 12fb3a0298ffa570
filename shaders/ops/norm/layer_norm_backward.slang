// The gradient of layer norm's input, for rows that fit in registers. With g = dy weight and z = (x - mean) rstd,
// it is rstd (g - mean(g) - z mean(g z)). RMS norm, which is not Centered, has no mean(g).
//
// A team may take several rows, and sum their dy z and dy for the gradients of the weight and the bias.
import lib.math;

typealias Element = given::Element;
typealias Parameter = given::Parameter;
typealias Statistic = given::Statistic;
static const bool Centered = given::Centered;
static const uint Sums = given::Sums;  // none, the weight's, or both

typealias T = Element.Value;
static const uint StateBytes = 2 * sizeof(T);
#include "kernels/rows.slang"

struct Args {
  Output<Element> gradInput;
  Output<Statistic> partials;  // [team, sum, column]
  Input<Element> gradOutput;
  Input<Element> input;
  Input<Statistic> mean;
  Input<Statistic> rstd;
  Input<Parameter> weight;
  uint turns;
  Rows rows;
}

[ForceInline]
void differentiate(RowPart part, inout Held ofWeight, inout Held ofBias) {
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
      z.values[c][i] = (z.values[c][i] - mean) * rstd;
      if (Sums > 0 && part.busy) ofWeight.values[c][i] = fma(g.values[c][i], z.values[c][i], ofWeight.values[c][i]);
      if (Sums > 1 && part.busy) ofBias.values[c][i] += g.values[c][i];
      g.values[c][i] *= weight[i];
      products.values[c][i] = g.values[c][i] * z.values[c][i];
    }
  }
  let sums = Centered ? mergeTeam(Totals(part.ownSum(products), part.ownSum(g)), part.lane, part.team)
                      : Totals(part.sum(products), 0);
  let slope = math::divide(sums.first, T(part.columns));
  let offset = math::divide(sums.second, T(part.columns));
  EACH_HELD g.values[c][i] = rstd * fma(-z.values[c][i], slope, g.values[c][i] - offset);
  [ForceUnroll]
  for (uint c = 0; c < Chunks; c++) part.store(args.gradInput, c, g.values[c]);
}

void kernel(uint group, uint lane) {
  Held ofWeight = {}, ofBias = {};
  let turns = Sums > 0 ? args.turns : 1;
  for (uint turn = 0; turn < turns; turn++) differentiate(RowPart(args.rows, group * turns + turn, lane), ofWeight, ofBias);

  let part = RowPart(args.rows, group, lane);
  let start = ((group * GroupSize + lane) >> args.rows.teamShift) * Sums * part.columns;
  static const uint Run = Width * sizeof(T) > 16 ? 16 / sizeof(T) : Width;
  [ForceUnroll]
  for (uint n = 0; n < Sums * Chunks * Width; n += Run) {
    let sum = n / Width / Chunks;
    let c = n / Width % Chunks;
    let i = n % Width;
    var pack = Pack<Statistic>();
    [ForceUnroll]
    for (uint j = 0; j < Run; j++) pack.set(j, sum == 0 ? ofWeight.values[c][i + j] : ofBias.values[c][i + j]);
    if (part.holds(c)) args.partials.storePack<Run>(start + sum * part.columns + part.reach(c) + i, pack);
  }
}
