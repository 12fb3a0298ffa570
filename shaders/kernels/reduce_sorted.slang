// Combines the rows of `source` that go to one place in `table`. `places` is sorted, and order[i] is the row that
// goes to places[i]. A thread has one row and column.
//
// However long a run of equal places is, no loop is: each pass combines within blocks of `block` rows what the
// last one left in `partials`, at the start of each run and at every `step` rows.
import lib.index;
import lib.math;
import lib.memory;

typealias Element = given::Element;
typealias Partial = given::Partial;  // Element's compute type
static const uint RowRank = given::RowRank;
static const uint ColumnRank = given::ColumnRank;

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
  uint count;
  Divisor columns;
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

T valueAt(uint row, uint column, uint sourceOffset) {
  if (args.step > 1) return args.partials.load(row * args.columns.value + column).to<T>();
  return args.source.load(args.row.offsets(uint(args.order.load(row)))[0] + sourceOffset);
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  var row = index;
  let column = args.columns.split(row);
  let place = args.places.load(row);
  let startsRun = row == 0 || args.places.load(row - 1) != place;
  if (place == Nowhere || (!startsRun && (row & (args.block - 1)) != 0)) return;
  if (args.step > 1 && !goesTo(boundary(row, args.step), place)) return;

  let offsets = args.column.offsets(column);
  let end = boundary(row, args.block);
  var total = valueAt(row, column, offsets[0]);
  for (uint next = boundary(row, args.step); next < end && goesTo(next, place); next += args.step) {
    total = combine(total, valueAt(next, column, offsets[0]));
  }
  if (startsRun && !goesTo(end, place)) {
    args.table.store(place + offsets[1], combine(args.table.load(place + offsets[1]), total));
  } else {
    args.partials.store(index, total);
  }
}
