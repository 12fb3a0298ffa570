// Makes the swaps that LU's pivots list, or undoes them. A thread has one column.
import lib.index;
import lib.memory;

typealias Element = given::Element;

struct Args {
  Output<Element> matrices;
  Input<I32> pivots;  // counted from 1
  Fault fault;
  uint strides[3];
  uint rows;
  uint swaps;
  uint items;  // columns in the whole batch
  Divisor columns;
  uint undo;
}

void kernel(uint group, uint lane) {
  var batch = group * GroupSize + lane;
  if (batch >= args.items) return;
  let start = args.columns.split(batch) * args.strides[2];
  let column = args.matrices.from(start + batch * args.strides[0]);
  for (uint step = 0; step < args.swaps; step++) {
    let row = args.undo != 0 ? args.swaps - 1 - step : step;
    let other = uint(args.pivots.load(batch * args.swaps + row) - 1);
    if (other >= args.rows) return args.fault.raise();
    let value = column.load(row * args.strides[1]);
    column.store(row * args.strides[1], column.load(other * args.strides[1]));
    column.store(other * args.strides[1], value);
  }
}
