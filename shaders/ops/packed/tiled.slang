// output = x transpose(weight) where AlongKB, and otherwise x weight. Packs are unpacked on their way to shared memory.
//
// With `ends`, each batch is an expert. It takes a range of the rows of x, or else, with CutsK, a range of k.
#include "kernels/gemm/core.slang"
#include "ops/packed/weight.slang"
#include "ops/packed/epilogue.slang"

static const bool CutsRows = given::CutsRows;
static const bool CutsK = given::CutsK;

struct Args {
  Schedule schedule;
  Weight weight;
  Epilogue epilogue;
  Input<In> x;
  Input<I32> ends;
  uint xStride;
}

// A batch's first place and its length, of `total`. Ends that are out of order make it empty.
uint2 rangeOf(bool cuts, uint batch, uint total) {
  if (!cuts) return uint2(0, total);
  let first = batch == 0 ? 0 : uint(clamp(args.ends.load(max(batch, 1) - 1), 0, int(total)));
  return uint2(first, uint(clamp(args.ends.load(batch), int(first), int(total))) - first);
}

uint2 rowsOf(uint batch) { return rangeOf(CutsRows, batch, args.schedule.m); }
uint2 depthOf(uint batch) { return rangeOf(CutsK, batch, args.schedule.k); }

struct A : IOperand {
  static const bool alongK = AlongKA;
  DenseLine<AlongKA> dense;

  __init(uint batch, uint line) {
    dense = DenseLine<AlongKA>(depthOf(batch).x * args.xStride, rowsOf(batch).x + line, args.schedule.m, args.xStride);
  }

  Pack<In> load(uint k, uint end) { return dense.load(args.x, args.xStride, k, end); }
}

struct B : IOperand {
  static const bool alongK = AlongKB;
  uint row;
  uint column;

  override static bool begin(inout Tile tile, uint lane) {
    Format.Levels.prepare(lane);
    tile.kEnd = min(tile.kEnd, depthOf(tile.batch).y);
    return tile.m < rowsOf(tile.batch).y;
  }

  __init(uint batch, uint line) {
    row = (CutsK ? depthOf(batch).x : batch * args.weight.rows) + (AlongKB ? min(line, args.schedule.n - 1) : 0);
    column = AlongKB || line >= args.schedule.n ? 0 : line;
  }

  // With no branch, so that the unpacking need not wait for the load before the slice in hand is multiplied.
  Pack<In> load(uint k, uint end) {
    let inside = k < end ? k : 0;
    let pack = args.weight.packAt<In, false>(AlongKB ? row : row + inside, AlongKB ? inside : column);
    return Pack<In>(select(bool4(k < end), pack.words, uint4(0)));
  }
}

struct Row {
  uint start;
  bool exists;

  __init(uint batch, uint m) {
    start = ((CutsK ? batch * args.schedule.m : rowsOf(batch).x) + m) * args.schedule.n;
    exists = m < rowsOf(batch).y;
  }
}

struct Column {
  uint n;
  __init(uint batch, uint n) { this.n = n; }
}

void finish(Row row, Column column, RunOfSums sums) {
  if (row.exists) args.epilogue.finish<Run>(row.start + column.n, column.n, sums, sums);
}
