// The mean of bilinear samples in each bin; or backwards, the same weights add its gradient to the image's.
import lib.atomic;
#include "ops/vision/regions.slang"

typealias Result = given::Result;
typealias Sum = given::Sum;  // what Result is, backwards
static const bool Backward = given::Backward;

struct Args {
  Output<Result> result;  // the bins, or the image's gradient
  Input<Element> source;  // the image, or the bins' gradient
  Regions regions;
  uint strides[4];  // of the image
  int samples;      // along each side of a bin, if positive
  uint aligned;
}

// The pixels on each side of a sample.
struct Taps {
  bool inside;
  uint low, high;
  T fraction;
}

// A bin's samples along one axis.
struct Axis {
  T start, size, samples;
  uint pixels;
  uint first, count;  // those that may be in the image, so that a huge box takes no longer than the image does

  __init(T from, T to, uint bin, uint bins, uint pixels) {
    let shift = args.aligned != 0 ? T(0.5) : T(0);
    let length = (to - shift) - (from - shift);
    size = math::divide(args.aligned != 0 ? length : math::maximum(length, T(1)), T(bins));
    start = from - shift + T(bin) * size;
    samples = args.samples > 0 ? T(args.samples) : math::ceil(size);
    this.pixels = pixels;
    first = 0;
    count = within(samples, 1 << 30);
    if (args.samples <= 0 && count > 1) {  // they are then from half a pixel to one apart
      first = within((T(-3) - start) * samples / size, count);
      count = min(count - first, 2 * pixels + 12);
    }
  }

  Taps taps(uint sample) {
    let at = start + math::divide((T(first + sample) + T(0.5)) * size, samples);
    let low = within(at, pixels - 1);
    let high = min(low + 1, pixels - 1);
    return { at >= T(-1) && at <= T(pixels), low, high, at > T(0) && high > low ? at - T(low) : T(0) };
  }
}

void kernel(uint group, uint lane) {
  let bin = args.regions.find(group, lane);
  let down = Axis(bin.top, bin.bottom, bin.y, args.regions.binsDown.value, args.regions.height);
  let across = Axis(bin.left, bin.right, bin.x, args.regions.binsAcross.value, args.regions.width);
  let count = math::maximum(down.samples * across.samples, T(1));
  let plane = bin.image * args.strides[0] + bin.channel * args.strides[1];
  let share = Backward && bin.exists ? math::divide(args.source.load(bin.index), count) : T(0);
  var sum = Total.identity();
  for (uint i = bin.member; bin.exists && i < down.count * across.count; i += args.regions.team) {
    let y = down.taps(i / across.count);
    let x = across.taps(i % across.count);
    if (!(y.inside && x.inside)) continue;
    [ForceUnroll]
    for (uint corner = 0; corner < 4; corner++) {
      let weight = (corner >= 2 ? y.fraction : 1 - y.fraction) * (corner % 2 == 1 ? x.fraction : 1 - x.fraction);
      let at = plane + (corner >= 2 ? y.high : y.low) * args.strides[2] + (corner % 2 == 1 ? x.high : x.low) * args.strides[3];
      if (Backward) {
        atomicAdd(args.result.viewAs<Sum>(), at, share * weight);
      } else {
        sum.value = fma(weight, args.source.load(at), sum.value);
      }
    }
  }
  if (Backward) return;
  sum = mergeTeam(sum, lane, args.regions.team);
  if (bin.exists && bin.member == 0) args.result.store(bin.index, math::divide(sum.value, count));
}
