// The kept boxes of a settled block suppress those of later blocks. A thread tests one of those against 32 of them.
#include "ops/vision/boxes.slang"

struct Args {
  Output<Bool> kept;
  Input<Element> boxes;
  Scalar<Element> threshold;
  uint first;
  uint count;  // of all blocks
}

void kernel(uint group, uint lane) {
  let own = args.first + Block + group / BlockWords * GroupSize + lane;
  if (own >= args.count) return;
  let box = Box(args.boxes, own);
  let first = args.first + group % BlockWords * 32;
  var suppressed = false;
  for (uint other = first; other < first + 32; other++) {
    if (args.kept.load(other) != 0 && Box(args.boxes, other).overlaps(box, args.threshold.value)) suppressed = true;
  }
  if (suppressed) args.kept.storeBits(own, 0);
}
