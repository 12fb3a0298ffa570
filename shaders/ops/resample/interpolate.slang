// Linear or cubic interpolation along all `Rank` axes at once.
#include "ops/resample/axis.slang"

typealias Out = given::Out;
typealias In = given::In;
static const uint Rank = given::Rank;

struct Args {
  Output<Out> output;
  Input<In> input;
  Axis axes[Rank];
  Planes planes;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.planes.count) return;
  let place = args.planes.place<Rank>(index);
  uint offsets[3][Taps] = {};
  T weights[3][Taps] = {};
  [ForceUnroll]
  for (uint axis = 0; axis < Rank; axis++) {
    let footprint = args.axes[axis].footprint(place.at[axis]);
    [ForceUnroll]
    for (int j = 0; j < Taps; j++) {
      offsets[axis][j] = args.axes[axis].clamp(footprint.first + j) * args.planes.stride(axis);
      weights[axis][j] = footprint.weight(footprint.first + j);
    }
  }
  let input = args.input.from(place.plane);
  var sum = T(0);
  [ForceUnroll]
  for (uint n = 0; n < (Rank > 1 ? Taps : 1) * (Rank > 2 ? Taps : 1); n++) {
    var row = T(0);
    [ForceUnroll]
    for (uint j = 0; j < Taps; j++) {
      row = fma(input.load(offsets[0][j] + offsets[1][n % Taps] + offsets[2][n / Taps]).to<T>(), weights[0][j], row);
    }
    sum = fma(row, (Rank > 1 ? weights[1][n % Taps] : 1) * (Rank > 2 ? weights[2][n / Taps] : 1), sum);
  }
  args.output.store(index, sum);
}
