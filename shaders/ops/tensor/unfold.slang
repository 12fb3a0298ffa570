// im2col: output[n, c, ky, kx, y, x] = input[n, c, y stride + ky dilation - padding, likewise for x].
//
// Chunks are cut from whole [y, x] planes, so that short rows of odd length are still written with full stores. A
// chunk reaches over two rows at most. Dense: its elements are adjacent in each input row. DenseRows: across the two.
import lib.chunk;

typealias Element = given::Element;  // an unsigned integer
static const uint Rank = given::Rank;
static const uint Width = given::Width;
static const bool Aligned = given::Aligned;
static const bool Dense = given::Dense;
static const bool DenseRows = given::DenseRows;

struct Axis {
  Divisor taps;
  uint inputSize;
  uint inputStride;
  int stride;
  int dilation;
  int padding;

  int source(int window, uint tap) { return window * stride + int(tap) * dilation - padding; }
}

struct Args {
  Output<Element> output;
  Input<Element> input;
  Chunking<Width, Aligned> chunks;
  Divisor windowsX;
  Axis y;
  Axis x;
  Indexer<Rank, 1> planes;
}

uint lowBits(int count) { return (1u << clamp(count, 0, int(Width))) - 1; }

// Bit i: element i of a chunk that starts at (y, x) is inside the input.
uint inside(int y, int x) {
  if (uint(y) >= args.y.inputSize) return 0;
  if (Dense) return lowBits(int(args.x.inputSize) - x) & ~lowBits(-x);
  uint bits = 0;
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) bits |= uint(x + int(i) * args.x.stride) < args.x.inputSize ? 1u << i : 0;
  return bits;
}

// The chunk at (y, x), with zeros where a bit of `wanted` is clear.
uint4 gather(uint plane, int y, int x, uint wanted) {
  let start = plane + y * args.y.inputStride + x * args.x.inputStride;
  var pack = Pack<Element>();
  if (Dense && wanted != 0) pack = args.input.loadUnaligned<Width>(start);
  var mask = Pack<Element>();
  [ForceUnroll]
  for (uint i = 0; i < Width; i++) {
    let keep = (wanted >> i & 1) != 0;
    mask.setBits(i, select(keep, ~uint64_t(0) >> (64 - 8 * Element.size), uint64_t(0)));
    if (!Dense && keep) pack.setBits(i, args.input.loadBits(start + i * args.x.stride * args.x.inputStride));
  }
  return pack.words & mask.words;
}

void kernel(uint group, uint lane) {
  var rest = group * GroupSize + lane;
  if (rest >= args.chunks.count) return;
  let position = args.chunks.perRow.split(rest);
  let start = rest * args.chunks.columns;
  let column = args.chunks.column(position, args.output, start);

  // Counted from the row before the first, where an unaligned plane's first chunk begins.
  let windows = int(args.windowsX.value);
  var rowAfter = uint(column + windows);
  let windowX = int(args.windowsX.split(rowAfter));
  let x = args.x.source(windowX, args.x.taps.split(rest));
  let y = args.y.source(int(rowAfter) - 1, args.y.taps.split(rest));
  let plane = args.planes.offsets(rest)[0];

  let nextY = y + args.y.stride;
  let nextX = x - windows * args.x.stride;
  let here = inside(y, x) & lowBits(windows - windowX);
  let next = Width == 1 ? 0 : inside(nextY, nextX) & ~lowBits(windows - windowX);
  let words = DenseRows ? gather(plane, y, x, here | next) : gather(plane, y, x, here) | gather(plane, nextY, nextX, next);
  args.chunks.store(args.output, start, column, Pack<Element>(words));
}
