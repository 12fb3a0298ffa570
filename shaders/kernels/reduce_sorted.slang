// Combines the rows of `source` that go to one place in `table`. `places` is sorted, and order[i] is the row that
// goes to places[i]. A team has a stretch of `step` rows, and each member `Width` columns.
//
// However long a run of equal places is, no loop is: each pass combines within blocks of `block` rows what the
// last one left in `partials`, at the start of each run and at every `step` rows. After the first pass,
// only a run that goes on past its stretch has anything left to do.
import lib.index;
import lib.math;
import lib.memory;

typealias Element = given::Element;
typealias Partial = given::Partial;  // Element's compute type
static const uint RowRank = given::RowRank;
static const uint ColumnRank = given::ColumnRank;
static const uint Radix = given::Radix;  // the first pass's block
static const uint Width = given::Width;

typealias T = Element.Value;

// at::native::ReductionType
static const int Max = 0;
static const int Min = 2;
static const int Sum = 3;
// and one of our own
static const int Last = -1;

static const uint Nowhere = 0x7fffffff;

struct Args {
  Output<Element> table;
  Input<Element> source;
  Output<Partial> partials;
  Input<U32> places;
  Input<I64> order;
  int reduction;
  uint rows;
  uint step;
  uint block;
  uint threads;
  uint columns;
  Divisor team;
  Indexer<RowRank, 2> row;        // operand 0 is the source
  Indexer<ColumnRank, 2> column;  // and 1 the table
}

T combine(T a, T b) {
  if (args.reduction == Sum) return a + b;
  if (args.reduction == Last) return b;
#ifndef COMPLEX
  if (args.reduction == Max) return math::maximum(a, b);
  if (args.reduction == Min) return math::minimum(a, b);
#endif
  return a * b;
}

// The first multiple of `size`, a power of two, after `row`.
uint boundary(uint row, uint size) { return (row | (size - 1)) + 1; }

bool goesTo(uint row, uint place) { return row < args.rows && args.places.load(row) == place; }

// The first row from `low` on that goes to `place`, as row `last` does.
uint firstGoingTo(uint place, uint low, uint last) {
  var first = low;
  for (var high = last; first < high;) {
    let middle = (first + high) / 2;
    if (args.places.load(middle) == place) {
      high = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

// Any `Radix` rows leave two partial results at most: of the run at their start, and of the one at their end.
Output<Partial> partialsAt(uint row) {
  return args.partials.from((row / Radix * 2 + uint(row % Radix != 0)) * args.columns);
}

[ForceInline]
T[Width] valuesAt(uint row, uint columns[Width]) {
  T values[Width];
  if (args.step > 1) {
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) values[i] = partialsAt(row).load(columns[i]).to<T>();
  } else {
    let start = args.row.offsets(uint(args.order.load(row)))[0];
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) values[i] = args.source.load(start + args.column.offsets(columns[i])[0]);
  }
  return values;
}

void kernel(uint group, uint lane) {
  var row = group * GroupSize + lane;
  if (row >= args.threads) return;
  let member = args.team.split(row);
  if (args.step > 1) {
    let end = (row + 1) * args.step;
    if (!goesTo(end, args.places.load(min(end, args.rows) - 1))) return;
    row = firstGoingTo(args.places.load(end), end - args.step, end - 1);
  }
  let place = args.places.load(row);
  let startsRun = row == 0 || args.places.load(row - 1) != place;
  if (place == Nowhere || (!startsRun && (row & (args.block - 1)) != 0)) return;

  uint columns[Width];
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) columns[i] = min(member + i * args.team.value, args.columns - 1);
  let end = boundary(row, args.block);
  var totals = valuesAt(row, columns);
  for (uint next = boundary(row, args.step); next < end && goesTo(next, place); next += args.step) {
    let values = valuesAt(next, columns);
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) totals[i] = combine(totals[i], values[i]);
  }
  let isWhole = startsRun && !goesTo(end, place);
  if (isWhole) {
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      totals[i] = combine(args.table.load(place + args.column.offsets(columns[i])[1]), totals[i]);
    }
  }
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) {
    if (member + i * args.team.value < args.columns) {
      if (isWhole) args.table.store(place + args.column.offsets(columns[i])[1], totals[i]);
      if (!isWhole) partialsAt(row).store(columns[i], totals[i]);
    }
  }
}
