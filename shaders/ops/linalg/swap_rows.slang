// Makes the swaps that some of LU's pivots list, or undoes them. A team has one column, and makes half as many swaps at
// once as it has members: each takes one row of one swap, and traces where that row's new element is now.
import lib.index;
import lib.memory;

typealias Element = given::Element;

struct Args {
  Output<Element> matrices;
  Input<I32> pivots;  // counted from 1
  Fault fault;
  uint strides[3];
  uint rows;
  uint pivotsInMatrix;
  uint first;
  uint swaps;
  uint items;  // columns in the whole batch
  Divisor columns;
  uint teamShift;
  uint undo;
}

// A bad pivot swaps its row with itself.
uint2 rowsOf(uint batch, uint step) {
  let row = args.first + (args.undo != 0 ? args.swaps - 1 - step : step);
  let other = uint(args.pivots.load(batch * args.pivotsInMatrix + row) - 1);
  if (other >= args.rows) args.fault.raise();
  return uint2(row, other < args.rows ? other : row);
}

void kernel(uint group, uint lane) {
  let item = group * (GroupSize >> args.teamShift) + (lane >> args.teamShift);
  var batch = min(item, args.items - 1);
  let start = args.columns.split(batch) * args.strides[2];
  let column = args.matrices.from(start + batch * args.strides[0]);
  let together = 1u << (args.teamShift - 1);
  for (uint done = 0; done < args.swaps; done += together) {
    let end = min(done + together, args.swaps);
    let own = rowsOf(batch, min(done + (lane & (together - 1)), end - 1));
    let row = (lane & together) == 0 ? own.x : own.y;
    var source = row;
    for (var step = end; step > done; step--) {
      let pair = rowsOf(batch, step - 1);
      source = source == pair.x ? pair.y : source == pair.y ? pair.x : source;
    }
    let pack = column.loadPack<1>(source * args.strides[1]);
    AllMemoryBarrierWithGroupSync();
    if (item < args.items && source != row) column.storePack<1>(row * args.strides[1], pack);
    AllMemoryBarrierWithGroupSync();
  }
}
