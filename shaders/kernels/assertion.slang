// Raises a fault if any element is zero.
import lib.index;
import lib.memory;

typealias Element = given::Element;
static const uint Rank = given::Rank;

struct Args {
  Input<Element> input;
  Fault fault;
  uint count;
  Indexer<Rank, 1> elements;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index < args.count && !args.input.load(args.elements.offsets(index)[0]).isNonzero()) args.fault.raise();
}
