// output = x transpose(weight), for up to `Height` rows of x. The weight is read once: a team takes `Lines` of its rows,
// and each lane a unit of two runs of columns at a time.
import lib.index;
import lib.math;
import lib.values;
#include "ops/packed/weight.slang"

typealias In = given::In;
typealias Gain = given::Gain;
static const uint Height = given::Height;
static const uint Lines = given::Lines;
static const bool Routed = given::Routed;  // each row of x goes through the experts that its ids name
static const bool Normed = given::Normed;  // x is taken as x * gain / sqrt(mean(x²) + eps)
static const bool Twin = given::Twin;      // the second half of the lines are those of another weight
static const bool Integers = given::Integers;

static const uint Length = Format.Partner < 16 ? Format.Partner : 16;  // of a run
static const uint Columns = Twin ? Lines / 2 : Lines;                  // of the output, for a team
static const uint Products = Height * Lines;

typealias T = float;
static const uint StateBytes = 4 * (Products + (Normed ? Height : 0));
#include "lib/team.slang"
#include "ops/packed/epilogue.slang"

struct Args {
  Weight weight;
  Epilogue epilogue;
  Input<U8> twin;
  Input<In> x;  // whose rows are padded with zeros to `units`
  Input<Gain> gain;
  Input<I32> ids;
  Fault fault;
  float eps;
  uint experts;
  uint height;
  uint units;
  uint teamShift;
  Divisor groupsPerId;
  Divisor idsPerRow;
}

// Of each row of x: with each line, and then with itself.
struct Sums : IState {
  float values[StateBytes / 4];

  static Sums identity() { return { {} }; }
  Sums merge(Sums other) {
    var total = this;
    [ForceUnroll]
    for (uint i = 0; i < StateBytes / 4; i++) total.values[i] += other.values[i];
    return total;
  }
}

Weight weightOf(uint line) {
  var weight = args.weight;
  if (line >= Columns) weight.codes = args.twin;
  return weight;
}

[ForceInline]
float[Length] factorsOf(inout Sums sums, Input<In> x, uint row, uint column) {
  var factors = loadValues<float, Length, In>(x, min(row, args.height - 1) * args.units * 2 * Length + column);
  if (!Normed) return factors;
  let gains = loadValues<float, Length, Gain>(args.gain, column);
  let at = Normed ? Products + row : 0;
  [ForceUnroll]
  for (uint i = 0; i < Length; i++) {
    sums.values[at] = fma(factors[i], factors[i], sums.values[at]);
    factors[i] *= gains[i];
  }
  return factors;
}

// Scales a run's sum, and not each of its weights.
[ForceInline]
void addOneRow(inout Sums sums, Input<In> x, uint rows[Columns], uint k, uint upper) {
  Codes runs[Lines];
  [ForceUnroll]
  for (uint j = 0; j < Lines; j++) runs[j] = Format.load<Length>(weightOf(j), rows[j % Columns], k, upper);
  let factors = factorsOf(sums, x, 0, k + upper * Format.Partner);
  var total = 0.0;
  float products[Lines] = {};
  if (Integers && Format.Levels.areIntegers()) {
    float sixteen[16];
    [ForceUnroll]
    for (uint i = 0; i < 16; i++) sixteen[i] = factors[i % Length];
    let rounded = IntegerRun(sixteen);
    total = float(rounded.total) * rounded.scale;
    [ForceUnroll]
    for (uint j = 0; j < Lines; j++) products[j] = float(Format.Levels.dot(runs[j].words, rounded)) * rounded.scale;
  } else {
    [ForceUnroll]
    for (uint i = 0; i < Length; i++) total += factors[i];
    [ForceUnroll]
    for (uint n = 0; n < Lines * Length; n++) {
      let j = n / Length;
      products[j] = fma(factors[n % Length], Format.Levels.centered(runs[j].words, n % Length), products[j]);
    }
  }
  [ForceUnroll]
  for (uint j = 0; j < Lines; j++) {
    if (Format.hasOffsets()) sums.values[j] = fma(runs[j].offset, total, sums.values[j]);
    sums.values[j] = fma(runs[j].scale, products[j], sums.values[j]);
  }
}

[ForceInline]
void addRows(inout Sums sums, Input<In> x, uint rows[Columns], uint k, uint upper) {
  float weights[Lines][Length];
  [ForceUnroll]
  for (uint j = 0; j < Lines; j++) weights[j] = weightOf(j).unpack<Length, false>(rows[j % Columns], k, upper);
  [ForceUnroll]
  for (uint m = 0; m < Height; m++) {
    let factors = factorsOf(sums, x, m, k + upper * Format.Partner);
    [ForceUnroll]
    for (uint n = 0; n < Length * Lines; n++) {
      let at = m * Lines + n % Lines;
      sums.values[at] = fma(factors[n / Lines], weights[n % Lines][n / Lines], sums.values[at]);
    }
  }
}

void kernel(uint group, uint lane) {
  Format.Levels.prepare(lane);
  var slot = group;
  let own = Routed ? args.groupsPerId.split(slot) : group;
  let expert = Routed ? uint(args.ids.load(slot)) : 0;
  if (expert >= args.experts) args.fault.raise();
  let firstRow = min(expert, args.experts - 1) * args.weight.rows;
  let x = args.x.from(Routed ? args.idsPerRow.quotient(slot) * args.units * 2 * Length : 0);
  let team = 1u << args.teamShift;
  let member = lane & (team - 1);
  let first = (own * (GroupSize >> args.teamShift) + (lane >> args.teamShift)) * Columns;

  uint rows[Columns];
  [ForceUnroll]
  for (uint j = 0; j < Columns; j++) rows[j] = firstRow + min(first + j, args.weight.rows - 1);
  var sums = Sums.identity();
  static const uint Runs = Format.Partner / Length;
  for (uint unit = member; unit < args.units; unit += team) {
    let k = unit / Runs * 2 * Format.Partner + unit % Runs * Length;
    [ForceUnroll]
    for (uint upper = 0; upper < 2; upper++) {
      if (Height == 1) {
        addOneRow(sums, x, rows, k, upper);
      } else {
        addRows(sums, x, rows, k, upper);
      }
    }
  }

  sums = mergeTeam(sums, lane, team);
  // A team has at least as many lanes as results, and each of the first stores one.
  var mine = float3(0);
  [ForceUnroll]
  for (uint i = 0; i < Height * Columns; i++) {
    let at = i / Columns * Lines + i % Columns;
    let squares = sums.values[Normed ? Products + i / Columns : 0];
    mine = select(bool3(member == i), float3(sums.values[at], sums.values[at + Lines - Columns], squares), mine);
  }
  if (Normed) mine *= math::rsqrt(math::divide(mine.z, float(args.weight.columns)) + args.eps);
  let row = member / Columns;
  let column = first + member % Columns;
  if (row < args.height && column < args.weight.rows) {
    args.epilogue.finish<1>((Routed ? slot : row) * args.weight.rows + column, column, { mine.x }, { mine.y });
  }
}
