// triu and tril. The output is contiguous; what becomes zero is never read.
import lib.window;

typealias Element = given::Element;  // an unsigned integer of the dtype's size
static const uint Rank = given::Rank;  // of `rows`
static const uint Width = given::Width;  // elements in a chunk
static const bool Aligned = given::Aligned;  // every chunk is, in both tensors
static const bool Dense = given::Dense;  // the input's columns are adjacent

struct Args {
  Output<Element> output;
  Input<Element> input;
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
