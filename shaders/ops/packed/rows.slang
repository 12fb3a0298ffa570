// Unpacks the rows that `indices` name, or all of them. A thread writes one pack.
import lib.index;
#include "ops/packed/weight.slang"

typealias Out = given::Out;

struct Args {
  Weight weight;
  Output<Out> output;
  Input<I64> indices;
  Fault fault;
  uint count;
  Divisor packsPerRow;
}

void kernel(uint group, uint lane) {
  Format.Levels.prepare(lane);
  static const uint PackSize = 16 / Out.size;
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  var place = index;
  let k = args.packsPerRow.split(place) * PackSize;
  let row = uint64_t(args.indices.loadOr(place, int64_t(place)));
  if (row >= args.weight.rows) return args.fault.raise();
  args.output.storePack<PackSize>(index * PackSize, args.weight.packAt<Out, true>(uint(row), k));
}
