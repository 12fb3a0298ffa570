// output = apply(inputs, scalars), element by element. A thread does `Unroll` chunks of `Width` elements.
//
// Definitions: the dtypes Out, Common and In0 to In3; the counts Inputs and Scalars; `apply` and `fails`.
// Bit i of Repeated: input i has one value per row. Bit i of OnHost: it is a number among the arguments.
// Bit i of Converted: its dtype is not Common; bit 4 says so of the output.
import lib.chunk;
import lib.math;

typealias T = Common.Value;
static const int Slots = Inputs > 0 ? Inputs : 1;

struct Args {
  Memory<Out> output;
  uint64_t inputs[Slots];
  Scalar<Common> scalars[Scalars > 0 ? Scalars : 1];
  Fault fault;
  Chunking<Width, Aligned> chunks;
  Indexer<Rank, Inputs + 1> rows;
}

struct Operands {
  T values[Width][4];
}

[ForceInline]
void gather<D : IDtype, let I : int>(inout Operands operands, uint start, int column) {
  let slot = I < Slots ? I : 0;
  let input = Memory<D>(args.inputs[slot]);
  var pack = Pack<D>();
  if ((OnHost >> I & 1) == 0) {
    pack = (Repeated >> I & 1) != 0 ? input.loadPack<1>(start) : args.chunks.load(input, start + column);
  }
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) {
    let value = pack.get((Repeated >> I & 1) != 0 ? 0 : i);
    if ((OnHost >> I & 1) != 0) {
      operands.values[i][I] = T.fromBits(args.inputs[slot]);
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
      let result = apply(operands[u].values[i], scalars);
      pack.set(i, (Converted >> 4 & 1) != 0 ? roundTo<Common>(result) : result);
      if (fails(operands[u].values[i]) && args.chunks.holds(columns[u] + int(i))) args.fault.raise();
    }
    args.chunks.store(args.output, starts[u], columns[u], pack);
  }
}
