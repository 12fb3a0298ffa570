// triu and tril. The output is contiguous; what becomes zero is never read.
import lib.window;

struct Args {
  Memory<Element> output;
  Memory<Element> input;
  Chunking<Width, Aligned> chunks;
  Indexer<Rank, 2> rows;  // a row's offset in the input, and its number in its matrix
  uint columnStride;
  int diagonal;
  uint upper;
}

void kernel(uint group, uint lane) {
  var index = group * GroupSize + lane;
  if (index >= args.chunks.count) return;
  let position = args.chunks.perRow.split(index);
  let start = index * args.chunks.columns;
  let column = args.chunks.column(position, args.output, start);

  let offsets = args.rows.offsets(index);
  let columns = int(args.chunks.columns);
  let edge = int(offsets[1]) + args.diagonal;
  let begin = args.upper != 0 ? clamp(edge, 0, columns) : 0;
  let end = args.upper != 0 ? columns : clamp(edge + 1, 0, columns);
  Row<Element> kept = { args.input, offsets[0] + begin * args.columnStride, args.columnStride, uint(end - begin) };
  args.chunks.store(args.output, start, column, kept.window<Width, Dense, Aligned>(column - begin, 1, 0));
}
