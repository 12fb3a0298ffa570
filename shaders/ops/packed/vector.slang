// output = x transpose(weight), for up to `Height` rows of x. The weight is read once: a team takes `Lines` of its rows,
// and each lane 32 columns at a time. With `Routed`, each row of x goes through the experts that its ids name.
import lib.index;
import lib.values;
#include "ops/packed/weight.slang"

typealias In = given::In;
static const uint Height = given::Height;
static const uint Lines = given::Lines;
static const bool Routed = given::Routed;

typealias T = float;
static const uint StateBytes = 4 * Height * Lines;
#include "lib/team.slang"
#include "ops/packed/epilogue.slang"

struct Args {
  Weight weight;
  Epilogue epilogue;
  Input<In> x;  // whose rows are padded with zeros to `units`
  Input<I32> ids;
  Fault fault;
  uint experts;
  uint height;
  uint units;  // of 32 columns
  uint teamShift;
  Divisor groupsPerId;
  Divisor idsPerRow;
}

struct Sums : IState {
  float values[Height * Lines];

  static Sums identity() { return { {} }; }
  Sums merge(Sums other) {
    var total = this;
    [ForceUnroll]
    for (uint i = 0; i < Height * Lines; i++) total.values[i] += other.values[i];
    return total;
  }
}

float[16] factorsOf(Input<In> x, uint row, uint k, uint upper) {
  return loadValues<float, 16, In>(x, min(row, args.height - 1) * args.units * 32 + k + upper * Format.Partner);
}

// Scales a run's sum, and not each of its weights.
[ForceInline]
void addOneRow(inout Sums sums, Input<In> x, uint rows[Lines], uint k, uint upper) {
  Codes runs[Lines];
  [ForceUnroll]
  for (uint j = 0; j < Lines; j++) runs[j] = Format.load<16>(args.weight, rows[j], k, upper);
  let factors = factorsOf(x, 0, k, upper);
  var total = factors[0];
  [ForceUnroll]
  for (uint i = 1; i < 16; i++) total += factors[i];
  [ForceUnroll]
  for (uint j = 0; j < Lines; j++) {
    var sum = 0.0;
    [ForceUnroll]
    for (uint i = 0; i < 16; i++) sum = fma(factors[i], Format.Levels.centered(runs[j].words, i), sum);
    sums.values[j] = fma(runs[j].scale, sum, fma(runs[j].offset, total, sums.values[j]));
  }
}

[ForceInline]
void addRows(inout Sums sums, Input<In> x, uint rows[Lines], uint k, uint upper) {
  float weights[Lines][16];
  [ForceUnroll]
  for (uint j = 0; j < Lines; j++) weights[j] = args.weight.unpack<16, false>(rows[j], k, upper);
  [ForceUnroll]
  for (uint m = 0; m < Height; m++) {
    let factors = factorsOf(x, m, k, upper);
    [ForceUnroll]
    for (uint n = 0; n < 16 * Lines; n++) {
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
  let x = args.x.from(Routed ? args.idsPerRow.quotient(slot) * args.units * 32 : 0);
  let team = 1u << args.teamShift;
  let member = lane & (team - 1);
  let first = (own * (GroupSize >> args.teamShift) + (lane >> args.teamShift)) * Lines;

  uint rows[Lines];
  [ForceUnroll]
  for (uint j = 0; j < Lines; j++) rows[j] = firstRow + min(first + j, args.weight.rows - 1);
  var sums = Sums.identity();
  static const uint Runs = Format.Partner / 16;
  for (uint unit = member; unit < args.units; unit += team) {
    let k = unit / Runs * 2 * Format.Partner + unit % Runs * 16;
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
  // A team has at least as many lanes as sums, and each of the first stores one.
  var sum = sums.values[0];
  [ForceUnroll]
  for (uint i = 1; i < Height * Lines; i++) sum = member == i ? sums.values[i] : sum;
  let row = member / Lines;
  let column = first + member % Lines;
  if (row < args.height && column < args.weight.rows) {
    args.epilogue.output.store((Routed ? slot : row) * args.weight.rows + column, args.epilogue.apply(sum, column));
  }
}
