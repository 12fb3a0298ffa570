// im2col: output[n, c, ky, kx, y, x] = input[n, c, y stride + ky dilation - padding, likewise for x].
import lib.window;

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
  Memory<Element> output;
  Memory<Element> input;
  Chunking<Width, Aligned> chunks;
  Divisor windowsY;
  Axis y;
  Axis x;
  Indexer<Rank, 1> planes;
}

void kernel(uint group, uint lane) {
  var rest = group * GroupSize + lane;
  if (rest >= args.chunks.count) return;
  let position = args.chunks.perRow.split(rest);
  let start = rest * args.chunks.columns;
  let column = args.chunks.column(position, args.output, start);

  let windowY = args.windowsY.split(rest);
  let x = args.x.source(column, args.x.taps.split(rest));
  let y = args.y.source(int(windowY), args.y.taps.split(rest));
  Row<Element> row = { args.input, args.planes.offsets(rest)[0] + y * args.y.inputStride, args.x.inputStride,
                       uint(y) < args.y.inputSize ? args.x.inputSize : 0 };
  args.chunks.store(args.output, start, column, row.window<Width, Dense, false>(x, args.x.stride, 0));
}
