// output = alpha A B + beta addend, or whatever a fusion makes of A B.
import lib.values;
#include "kernels/gemm/core.slang"

typealias Out = given::Out;  // In, or int32 for int8
static const bool AlignedA = given::AlignedA;
static const bool RaggedA = given::RaggedA;
static const bool AlignedB = given::AlignedB;
static const bool RaggedB = given::RaggedB;

struct Operand {
  Input<In> matrix;
  uint batchStride;
  uint stride;  // of the dimension that packs don't run along
}

struct Args {
  Schedule schedule;
  Operand a;
  Operand b;
  Output<Out> output;
  Input<In> addend;  // may be null
  Scalar<In> alpha;
  Scalar<In> beta;
  uint outputStrides[3];
  uint addendStrides[3];
#ifdef FUSED
  Fusion fusion;
#endif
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

void finish(Row row, Column column, RunOfSums sums) {
  let place = column.output + row.m * args.outputStrides[1];
  let placeOfAddend = column.addend + row.m * args.addendStrides[1];
#ifdef FUSED
  args.fusion.finish<Run>(place, placeOfAddend, sums, sums);
#else
  var added = Pack<In>();
  if (!args.addend.isNull) added = args.addend.loadUnaligned<Run>(placeOfAddend);
  RunOfSums results;
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    let value = args.alpha.value * sums[i];
    results[i] = args.addend.isNull ? value : value + args.beta.value * added.get(i);
  }
  storeValues(args.output, place, results);
#endif
}
