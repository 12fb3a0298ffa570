// output = alpha A B + beta addend.
#include "gemm/core.slang"

struct Operand {
  Memory<In> matrix;
  uint batchStride;
  uint stride;  // of the dimension that packs don't run along
}

struct Args {
  Schedule schedule;
  Operand a;
  Operand b;
  Memory<In> output;
  Memory<In> addend;  // may be null
  Scalar<In> alpha;
  Scalar<In> beta;
  uint outputStrides[3];
  uint addendStrides[3];
}

struct Line<let IsB : bool, let AlongK : bool, let Aligned : bool, let Ragged : bool> : IOperand {
  static const bool alongK = AlongK;
  DenseLine<AlongK, Aligned, Ragged> dense;

  static Operand operand() { return IsB ? args.b : args.a; }

  __init(uint batch, uint line) {
    dense = DenseLine<AlongK, Aligned, Ragged>(batch * operand().batchStride, line, IsB ? args.schedule.n : args.schedule.m,
                                               operand().stride);
  }

  Pack<In> load(uint k, uint end) { return dense.load(operand().matrix, operand().stride, k, end); }
}

typealias A = Line<false, AlongKA, AlignedA, RaggedA>;
typealias B = Line<true, AlongKB, AlignedB, RaggedB>;

struct Row {
  uint m;
  __init(uint batch, uint m) { this.m = m; }
}

struct Column {
  uint output;
  uint addend;

  __init(uint batch, uint n) {
    output = batch * args.outputStrides[0] + n * args.outputStrides[2];
    addend = batch * args.addendStrides[0] + n * args.addendStrides[2];
  }
}

void finish(Row row, Column column, Sum sum) {
  var value = args.alpha.value * sum;
  if (!args.addend.isNull) value += args.beta.value * args.addend.load(column.addend + row.m * args.addendStrides[1]);
  args.output.store(column.output + row.m * args.outputStrides[1], value);
}
