// Interpolation along one axis, with filters of any length; or, with Backward, its transpose, as a gather.
#include "ops/resample/axis.slang"

static const bool Backward = given::Backward;

struct Args {
  Output<Out> output;
  Input<In> input;
  Axis axis;
  Planes planes;
  uint along;
}

// What makes an antialiasing filter's weights sum to 1.
T normalizer(Footprint footprint) {
  if (!Antialias) return 1;
  var total = T(0);
  for (int i = footprint.first; i < footprint.end; i++) total += footprint.weight(i);
  return total == 0 ? 1 : math::divide(T(1), total);
}

T forward(Input<In> line, uint stride, int o) {
  let footprint = args.axis.footprint(o);
  var sum = T(0);
  for (int i = footprint.first; i < footprint.end; i++) {
    sum = fma(line.load(args.axis.clamp(i) * stride).to<T>(), footprint.weight(i), sum);
  }
  return sum * normalizer(footprint);
}

// Roughly the output that lies at `place`.
int outputAt(T place) {
  return int(clamp(place / args.axis.scale.value, T(0), T(args.axis.resampledSize)));
}

T backward(Input<In> line, uint stride, int i) {
  // A range that is too wide, of which `footprint` picks the outputs that really read i.
  let last = args.axis.resampledSize - 1;
  let margin = 1 + last / (1 << 20);
  let everywhere = args.axis.scale.value == 0;
  let middle = T(i) + (Taps == 1 || Antialias ? 0.5 : args.axis.after);
  let low = everywhere || i == 0 ? 0 : max(outputAt(middle - args.axis.reach()) - margin, 0);
  let high = everywhere || i + int(Taps) / 2 >= args.axis.size - 1 ? last : min(outputAt(middle + args.axis.reach()) + margin, last);
  var sum = T(0);
  for (int o = low; o <= high; o++) {
    let footprint = args.axis.footprint(o);
    var weight = Antialias ? footprint.weight(i) : T(0);
    var reads = Antialias && i >= footprint.first && i < footprint.end;
    [ForceUnroll]
    for (int j = 0; j < (Antialias ? 0 : Taps); j++) {
      let hit = args.axis.clamp(footprint.first + j) == i;
      weight += hit ? footprint.weight(footprint.first + j) : 0;
      reads = or(reads, hit);
    }
    if (reads) sum = fma(line.load(o * stride).to<T>(), weight * normalizer(footprint), sum);
  }
  return sum;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.planes.count) return;
  let place = args.planes.place<3>(index);
  let chosen = uint3(0, 1, 2) == args.along;
  let position = chosen.x ? place.at.x : chosen.y ? place.at.y : place.at.z;
  let line = args.input.from(args.planes.offset(place.plane, select(chosen, int3(0), place.at)));
  let stride = args.planes.stride(args.along);
  let sum = Backward ? backward(line, stride, position) : forward(line, stride, position);
  args.output.store(index, Out.size == 1 ? clamp(sum + 0.5, T(0), T(255)) : sum);
}
