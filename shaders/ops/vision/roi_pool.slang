// The largest pixel of each bin, and its place in its plane. An empty bin gives 0 and -1.
#include "ops/vision/regions.slang"

struct Args {
  Output<Element> result;
  Output<I32> places;
  Input<Element> image;
  Regions regions;
  uint strides[4];
}

struct Largest : IState {
  T value;
  uint place;

  static Largest identity() { return { T(asfloat(0xff7fffff)), ~0u }; }
  Largest merge(Largest other) { return other.value > value || (other.value == value && other.place < place) ? other : this; }
}

// Halves go away from zero.
T nearestPixel(T at) {
  let whole = math::trunc(at);
  return math::abs(at - whole) >= T(0.5) ? whole + math::copySign(T(1), at) : whole;
}

// The first pixel of a bin along one axis, and how many it has.
uint2 span(T from, T to, uint bin, uint bins, uint pixels) {
  let start = nearestPixel(from);
  let size = math::divide(math::maximum(nearestPixel(to) - start + 1, T(1)), T(bins));
  let first = within(start + math::floor(T(bin) * size), pixels);
  return uint2(first, max(within(start + math::ceil(T(bin + 1) * size), pixels), first) - first);
}

void kernel(uint group, uint lane) {
  let bin = args.regions.find(group, lane);
  let down = span(bin.top, bin.bottom, bin.y, args.regions.binsDown.value, args.regions.height);
  let across = span(bin.left, bin.right, bin.x, args.regions.binsAcross.value, args.regions.width);
  let plane = args.image.from(bin.image * args.strides[0] + bin.channel * args.strides[1]);
  let count = bin.exists ? down.y * across.y : 0;
  var largest = Largest.identity();
  for (uint i = bin.member; i < count; i += args.regions.team) {
    let y = down.x + i / across.y;
    let x = across.x + i % across.y;
    let value = plane.load(y * args.strides[2] + x * args.strides[3]);
    if (value > largest.value) largest = { value, y * args.regions.width + x };
  }
  largest = mergeTeam(largest, lane, args.regions.team);
  if (bin.index >= args.regions.bins || bin.member != 0) return;
  args.result.store(bin.index, count == 0 ? T(0) : largest.value);
  args.places.storeBits(bin.index, largest.place);
}
