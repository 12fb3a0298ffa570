// Joins matrices side by side, as bits. A thread moves one chunk, of `Bytes` bytes, and all counts are in chunks.
import lib.index;
import lib.memory;

static const uint Bytes = given::Bytes;
static const uint Capacity = given::Capacity;

struct Piece {
  Input<Untyped> matrix;
  uint firstColumn;
  uint rowStride;
}

struct Args {
  Output<Untyped> output;
  uint rowStride;
  uint count;
  Divisor columns;  // of these pieces together
  uint firstStep;   // of the search
  Piece pieces[Capacity];  // the unused ones start past the last column
}

void kernel(uint group, uint lane) {
  var row = group * GroupSize + lane;
  if (row >= args.count) return;
  let column = args.columns.split(row);
  uint found = 0;
  for (uint step = args.firstStep; step > 0; step /= 2) {
    let candidate = min(found + step, Capacity - 1);
    if (args.pieces[candidate].firstColumn <= column) found = candidate;
  }
  let piece = args.pieces[found];
  let from = piece.matrix.viewAs<U8>(uint64_t(row * piece.rowStride + column - piece.firstColumn) * Bytes);
  args.output.viewAs<U8>(uint64_t(row * args.rowStride + column) * Bytes).storePack<Bytes>(0, from.loadPack<Bytes>(0));
}
