// The pixels that a point of a sampling grid reads. Mirrors csrc/ops/resample/grid_sample.cpp.
import lib.cubic;
import lib.index;
import lib.math;
import lib.memory;

typealias Element = given::Element;
static const uint Rank = given::Rank;  // 2 or 3
static const uint Taps = given::Taps;  // 1 (nearest), 2 (linear) or 4 (cubic)

typealias T = Element.Value;
static const uint Corners = Taps * Taps * (Rank > 2 ? Taps : 1);

// PyTorch's GridSamplerPadding.
static const uint Zeros = 0;
static const uint Reflection = 2;

// A place along an axis, and how fast it moves with the grid's coordinate.
struct Moving {
  T at;
  T speed;
}

struct AxisTaps {
  int pixels[Taps];  // -1 outside
  T weights[Taps];
  T slopes[Taps];  // of the weights, against the grid's coordinate
}

struct Sampler {
  Input<Element> input;
  Input<Element> grid;  // contiguous
  uint batchStride;
  uint channelStride;
  uint strides[Rank];  // x first
  uint sizes[Rank];
  uint channels;
  uint padding;
  uint alignsCorners;
  uint count;      // of points
  Divisor points;  // in one image

  Moving pad(Moving place, T size) {
    if (padding == Zeros) return place;
    var moved = place;
    let low = alignsCorners != 0 ? T(0) : T(-0.5);
    let span = alignsCorners != 0 ? size - 1 : size;
    if (padding == Reflection && span > 0) {
      let folded = math::fmod(math::abs(place.at - low), 2 * span);
      moved.at = (folded < span ? folded : 2 * span - folded) + low;
      moved.speed = (folded < span) == (place.at >= low) ? place.speed : -place.speed;
    }
    // NaN goes to 0, as on the CPU.
    if (moved.at > 0 && moved.at < size - 1) return moved;
    return { moved.at > 0 ? size - 1 : T(0), 0 };
  }

  [ForceInline]
  AxisTaps along(uint axis, uint point) {
    let size = T(sizes[axis]);
    let speed = (alignsCorners != 0 ? size - 1 : size) / 2;
    var place = Moving(fma(grid.load(point * Rank + axis) + 1, speed, alignsCorners != 0 ? T(0) : T(-0.5)), speed);
    // The cubic filter pads each tap instead.
    if (Taps < 4) place = pad(place, size);
    let whole = Taps == 1 ? math::round(place.at) : math::floor(place.at);
    AxisTaps taps;
    [ForceUnroll]
    for (int j = 0; j < Taps; j++) {
      let step = j - (int(Taps) - 1) / 2;
      let pixel = Taps < 4 ? whole + step : pad(Moving(whole + step, 0), size).at;
      let distance = math::abs(place.at - whole - step);
      let slope = Taps == 1 ? T(0) : Taps == 2 ? T(-1) : cubicSlope(distance, T(-0.75));
      taps.pixels[j] = pixel >= 0 && pixel < size ? int(pixel) : -1;
      taps.weights[j] = Taps == 1 ? T(1) : Taps == 2 ? 1 - distance : cubic(distance, T(-0.75));
      taps.slopes[j] = (step > 0 ? -slope : slope) * place.speed;
    }
    return taps;
  }

  [ForceInline]
  AxisTaps[Rank] taps(uint point) {
    AxisTaps result[Rank];
    [ForceUnroll]
    for (uint axis = 0; axis < Rank; axis++) result[axis] = along(axis, point);
    return result;
  }
}

// One of the pixels that a point reads.
struct Corner {
  bool inside;
  uint offset;  // in a plane of the input
  uint flat;    // in a contiguous plane
  T weight;
  T slopes[Rank];
}

[ForceInline]
Corner cornerOf(AxisTaps taps[Rank], uint n) {
  Corner corner = { true, 0, 0, 1, {} };
  [ForceUnroll]
  for (uint axis = 0; axis < Rank; axis++) corner.slopes[axis] = 1;
  [ForceUnroll]
  for (int axis = Rank - 1; axis >= 0; axis--) {
    let j = n / (axis == 0 ? 1 : axis == 1 ? Taps : Taps * Taps) % Taps;
    corner.inside = and(corner.inside, taps[axis].pixels[j] >= 0);
    corner.offset += taps[axis].pixels[j] * args.sampler.strides[axis];
    corner.flat = corner.flat * args.sampler.sizes[axis] + taps[axis].pixels[j];
    corner.weight *= taps[axis].weights[j];
    [ForceUnroll]
    for (int other = 0; other < Rank; other++) corner.slopes[other] *= other == axis ? taps[axis].slopes[j] : taps[axis].weights[j];
  }
  // On the CPU, a point that is not finite gives NaN, but zero in a volume unless the filter is cubic.
  if (Rank > 2 && Taps < 4 && !corner.inside) {
    corner.weight = 0;
    corner.slopes = {};
  }
  return corner;
}

T read(Input<Element> plane, Corner corner) { return corner.inside ? plane.load(corner.offset) : T(0); }
