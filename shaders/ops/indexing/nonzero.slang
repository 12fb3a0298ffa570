// Writes the coordinates of each element at which `counts`, the running count of nonzero ones, goes up.
import lib.index;
import lib.memory;

static const uint Rank = given::Rank;

struct Args {
  Output<I64> output;
  Input<U32> counts;
  uint elements;
  uint rows;
  Divisor sizes[Rank];
}

void kernel(uint group, uint lane) {
  var index = group * GroupSize + lane;
  if (index >= args.elements) return;
  let row = index == 0 ? 0 : args.counts.load(index - 1);
  if (args.counts.load(index) == row || row >= args.rows) return;
  [ForceUnroll]
  for (int d = Rank - 1; d >= 0; d--) args.output.store(row * Rank + d, args.sizes[d].split(index));
}
