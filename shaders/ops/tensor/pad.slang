// Pads any dimensions of a tensor, or crops them. The output is contiguous, and a thread writes one chunk of it.
import lib.window;

typealias Element = given::Element;  // an unsigned integer
static const uint Mode = given::Mode;
static const uint Rank = given::Rank;
static const uint Width = given::Width;
static const bool Aligned = given::Aligned;
static const bool Dense = given::Dense;  // the input is, along the inner axis

static const uint Constant = 0, Reflect = 1, Replicate = 2;  // the values of Mode

struct Axis {
  Divisor outputSize;
  uint inputSize;
  int before;
  uint stride;

  // Where the value at an input position comes from. With a constant, it may be outside.
  int source(int position) {
    let last = int(inputSize) - 1;
    if (Mode == Reflect) return last - abs(last - abs(position));
    return Mode == Replicate ? clamp(position, 0, last) : position;
  }
}

struct Args {
  Output<Element> output;
  Input<Element> input;
  uint64_t fill;
  Chunking<Width, Aligned> chunks;
  Axis inner;
  Axis outer[Rank];
}

void kernel(uint group, uint lane) {
  var rest = group * GroupSize + lane;
  if (rest >= args.chunks.count) return;
  let position = args.chunks.perRow.split(rest);
  let start = rest * args.chunks.columns;
  let column = args.chunks.column(position, args.output, start);

  Row<Element> row = { args.input, 0, args.inner.stride, args.inner.inputSize };
  [ForceUnroll]
  for (int d = 0; d < Rank; d++) {
    let axis = args.outer[d];
    let at = axis.source(int(d + 1 < Rank ? axis.outputSize.split(rest) : rest) - axis.before);
    row.start += at * axis.stride;
    if (uint(at) >= axis.inputSize) row.length = 0;
  }
  let first = column - args.inner.before;
  var pack = row.window<Width, Dense, false>(first, 1, args.fill);
  if (Mode != Constant && (first < 0 || first + int(Width) > int(row.length))) {
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      pack.setBits(i, row.bitsAt(clamp(args.inner.source(first + int(i)), 0, int(row.length) - 1)));
    }
  }
  args.chunks.store(args.output, start, column, pack);
}
