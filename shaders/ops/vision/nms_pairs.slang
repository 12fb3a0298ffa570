// For each box, the set of later boxes of its block that it overlaps. A thread makes one word of it.
#include "ops/vision/boxes.slang"

struct Args {
  Output<I32> overlaps;
  Input<Element> boxes;
  Scalar<Element> threshold;
  uint count;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  let own = index / BlockWords;
  if (own >= args.count) return;
  let box = Box(args.boxes, own);
  let first = own / Block * Block + index % BlockWords * 32;
  uint word = 0;
  for (uint other = max(first, own + 1); other < min(first + 32, args.count); other++) {
    if (box.overlaps(Box(args.boxes, other), args.threshold.value)) word |= 1u << (other - first);
  }
  args.overlaps.storeBits(index, word);
}
