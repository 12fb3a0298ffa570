// For each value, where it would go in its sorted row of boundaries.
import lib.index;
import lib.math;
import lib.memory;
import lib.order;

typealias Out = given::Out;
typealias Element = given::Element;

struct Args {
  Output<Out> output;
  Input<Element> values;
  Input<Element> boundaries;
  uint count;
  uint length;  // of a row of boundaries
  uint right;
  Divisor valuesPerRow;
}

void kernel(uint group, uint lane) {
  let thread = group * GroupSize + lane;
  if (thread >= args.count) return;
  let value = args.values.load(thread);
  let boundaries = args.boundaries.from(args.valuesPerRow.quotient(thread) * args.length);
  uint low = 0;
  var high = args.length;
  while (low < high) {
    let middle = (low + high) / 2;
    let boundary = boundaries.load(middle);
    let ordered = !math::isNan(boundary) && !math::isNan(value);
    if (ordered && (args.right != 0 ? keyOf(boundary) > keyOf(value) : keyOf(boundary) >= keyOf(value))) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  args.output.store(thread, low);
}
