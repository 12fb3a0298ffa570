// One group settles a block, in order. A thread holds one word of the set of boxes that are still kept.
#include "ops/vision/boxes.slang"

struct Args {
  Output<Bool> kept;
  Input<I32> overlaps;
  uint first;
  uint count;  // of all blocks
}

groupshared uint posted[BlockWords];

// The boxes of one word that are left once those of `source`, which are kept unless they are in this word, have acted.
uint survivors(uint word, uint bits, uint source, uint sourceBits) {
  var left = bits;
  [ForceUnroll]
  for (uint bit = 0; bit < 32; bit++) {
    let box = min(args.first + 32 * source + bit, args.count - 1);
    let overlapped = uint(args.overlaps.loadBits(box * BlockWords + word));
    left &= ((word == source ? left : sourceBits) >> bit & 1) != 0 ? ~overlapped : ~0u;
  }
  return left;
}

void kernel(uint group, uint lane) {
  let own = args.first + 32 * lane;
  uint bits = 0;
  for (uint box = own; box < min(own + 32, args.count); box++) bits |= uint(args.kept.load(box)) << (box - own);
  for (uint source = 0; source < BlockWords && args.first + 32 * source < args.count; source++) {
    if (lane == source) posted[source] = bits = survivors(lane, bits, source, 0);
    GroupMemoryBarrierWithGroupSync();
    if (lane > source) bits = survivors(lane, bits, source, posted[source]);
  }
  for (uint box = own; box < min(own + 32, args.count); box++) args.kept.storeBits(box, bits >> (box - own) & 1);
}
