// The gradient of a table with few rows. A thread has one column of `Rows` of them in shared memory, and adds one split
// of the gradients to these, in order.
import lib.index;
import lib.memory;

typealias Element = given::Element;
typealias Index = given::Index;
static const uint Rows = given::Rows;

static const uint Unroll = 16;  // loads in flight

struct Args {
  Output<F32> partials;  // [split, row, column]
  Input<Element> gradients;
  Input<Index> indices;
  Fault fault;
  uint count;
  uint perSplit;
  uint rows;
  Divisor columns;
  Divisor blocks;  // of `Rows` rows
}

groupshared float sums[Rows][GroupSize];

void kernel(uint group, uint lane) {
  var split = group * GroupSize + lane;
  let column = args.columns.split(split);
  let firstRow = args.blocks.split(split) * Rows;
  if (split * args.perSplit >= args.count) return;
  for (uint row = 0; row < Rows; row++) sums[row][lane] = 0;

  let end = min((split + 1) * args.perSplit, args.count);
  var strays = false;
  for (uint first = split * args.perSplit; first < end; first += Unroll) {
    uint rows[Unroll];
    uint bits[Unroll];
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      let index = uint64_t(args.indices.load(min(first + u, end - 1)).to<int64_t>());
      strays |= index >= args.rows;
      rows[u] = first + u < end && index < args.rows ? uint(index) - firstRow : Rows;
    }
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      bits[u] = rows[u] < Rows ? uint(args.gradients.loadBits((first + u) * args.columns.value + column)) : 0;
    }
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      if (rows[u] < Rows) sums[rows[u]][lane] += Element.decode(bits[u]);
    }
  }
  if (strays) args.fault.raise();
  for (uint row = 0; row < min(Rows, args.rows - firstRow); row++) {
    args.partials.store((split * args.rows + firstRow + row) * args.columns.value + column, sums[row][lane]);
  }
}
