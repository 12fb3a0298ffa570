// output = functor(inputs, scalars), element by element. A thread does `Unroll` chunks of `Width` elements.
import lib.chunk;
import lib.math;
#include "kernels/functor.slang"

typealias Out = given::Out;
typealias In0 = given::In0;
typealias In1 = given::In1;
typealias In2 = given::In2;
typealias In3 = given::In3;
typealias Common = given::Common;  // what the inputs are converted to
static const uint Inputs = given::Inputs;
static const uint Scalars = given::Scalars;
static const uint Repeated = given::Repeated;  // bit i: input i has one value per row
static const uint OnHost = given::OnHost;  // bit i: input i is a number among the arguments
static const uint Converted = given::Converted;  // bit i: input i's dtype is not Common. Bit 4: nor the output's
static const uint Rank = given::Rank;
static const uint Unroll = given::Unroll;
static const uint Width = given::Width;
static const bool Aligned = given::Aligned;
static const bool OneRow = given::OneRow;

typealias T = Common.Value;
static const uint Numbers = (OnHost & 1) + (OnHost >> 1 & 1) + (OnHost >> 2 & 1) + (OnHost >> 3);

struct Args {
  Output<Out> output;
  Input<Untyped> tensors[Inputs - Numbers];  // these two are the inputs
  Scalar<Common> numbers[Numbers];
  Scalar<Common> scalars[Scalars];
  Fault fault;
  Chunking<Width, Aligned> chunks;
  Indexer<Rank, Inputs + 1> rows;
}

struct Operands {
  T values[Width][4];
}

[ForceInline]
void gather<D : IDtype, let I : int>(inout Operands operands, uint start, int column) {
  static const uint Earlier = OnHost & ((1 << I) - 1);
  static const uint NumbersBefore = (Earlier & 1) + (Earlier >> 1 & 1) + (Earlier >> 2);
  let repeated = (Repeated >> I & 1) != 0;
  var pack = Pack<D>();
  if ((OnHost >> I & 1) == 0) {
    let input = args.tensors[I - NumbersBefore].viewAs<D>();
    pack = repeated ? input.loadPack<1>(start) : args.chunks.load(input, start + column);
  }
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) {
    let value = pack.get(repeated ? 0 : i);
    if ((OnHost >> I & 1) != 0) {
      operands.values[i][I] = args.numbers[NumbersBefore].value;
    } else {
      operands.values[i][I] = (Converted >> I & 1) != 0 ? roundTo<Common>(value) : value.to<T>();
    }
  }
}

void kernel(uint group, uint lane) {
  Operands operands[Unroll] = {};
  uint starts[Unroll];
  int columns[Unroll];
  // Every load comes before any store, so that they are all in flight together.
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    var row = min((group * Unroll + u) * GroupSize + lane, args.chunks.count - 1);
    let position = Width == 1 ? 0 : OneRow ? row : args.chunks.perRow.split(row);
    let offsets = args.rows.offsets(OneRow ? 0 : row);
    starts[u] = offsets[0];
    columns[u] = args.chunks.column(position, args.output, offsets[0]);
    if (Inputs > 0) gather<In0, 0>(operands[u], offsets[Inputs > 0 ? 1 : 0], columns[u]);
    if (Inputs > 1) gather<In1, 1>(operands[u], offsets[Inputs > 1 ? 2 : 0], columns[u]);
    if (Inputs > 2) gather<In2, 2>(operands[u], offsets[Inputs > 2 ? 3 : 0], columns[u]);
    if (Inputs > 3) gather<In3, 3>(operands[u], offsets[Inputs > 3 ? 4 : 0], columns[u]);
  }
  T scalars[4] = {};
  [ForceUnroll]
  for (int i = 0; i < Scalars; i++) scalars[i] = args.scalars[i].value;

  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    if ((group * Unroll + u) * GroupSize + lane >= args.chunks.count) return;
    var pack = Pack<Out>();
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      let functor = makeFunctor(operands[u].values[i], scalars);
      let result = functor.apply();
      pack.set(i, (Converted >> 4 & 1) != 0 ? roundTo<Common>(result) : result);
      if (functor.fails() && args.chunks.holds(columns[u] + int(i))) args.fault.raise();
    }
    args.chunks.store(args.output, starts[u], columns[u], pack);
  }
}
