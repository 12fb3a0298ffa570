// Interpolation along one axis, with filters of any length; or, with Backward, its transpose, as a gather.
#include "ops/resample/axis.slang"

typealias Out = given::Out;
typealias In = given::In;
static const bool Backward = given::Backward;
static const uint Team = given::Team;  // the threads that share a sum: 1 or GroupSize
static const uint StateBytes = sizeof(T);
#include "lib/team.slang"

struct Args {
  Output<Out> output;
  Input<In> input;
  Input<Real> normalizers;  // if Antialias
  Axis axis;
  Planes planes;
  uint along;
}

T normalizer(int o) { return Antialias ? args.normalizers.load(o) : T(1); }

T forward(Input<In> line, uint stride, int o, int member) {
  let footprint = args.axis.footprint(o);
  var sum = T(0);
  for (int i = footprint.first + member; i < footprint.end; i += Team) {
    sum = fma(line.load(args.axis.clamp(i) * stride).to<T>(), footprint.weight(i), sum);
  }
  return sum * normalizer(o);
}

// Roughly the output that lies at `place`.
int outputAt(T place) {
  return int(clamp(place / args.axis.scale.value, T(0), T(args.axis.resampledSize)));
}

T backward(Input<In> line, uint stride, int i, int member) {
  // A range that is too wide, of which `footprint` picks the outputs that really read i.
  let last = args.axis.resampledSize - 1;
  let margin = 1 + last / (1 << 20);
  let everywhere = args.axis.scale.value == 0;
  let middle = T(i) + (Taps == 1 || Antialias ? 0.5 : args.axis.after);
  let low = everywhere || i == 0 ? 0 : max(outputAt(middle - args.axis.reach()) - margin, 0);
  let high = everywhere || i + int(Taps) / 2 >= args.axis.size - 1 ? last : min(outputAt(middle + args.axis.reach()) + margin, last);
  var sum = T(0);
  for (int o = low + member; o <= high; o += Team) {
    let footprint = args.axis.footprint(o);
    var weight = Antialias ? footprint.weight(i) : T(0);
    var reads = Antialias && i >= footprint.first && i < footprint.end;
    [ForceUnroll]
    for (int j = 0; j < (Antialias ? 0 : Taps); j++) {
      let hit = args.axis.clamp(footprint.first + j) == i;
      weight += hit ? footprint.weight(footprint.first + j) : 0;
      reads = or(reads, hit);
    }
    if (reads) sum = fma(line.load(o * stride).to<T>(), weight * normalizer(o), sum);
  }
  return sum;
}

void kernel(uint group, uint lane) {
  let index = group * (GroupSize / Team) + lane / Team;
  if (index >= args.planes.count) return;
  let place = args.planes.place<3>(index);
  let chosen = uint3(0, 1, 2) == args.along;
  let position = chosen.x ? place.at.x : chosen.y ? place.at.y : place.at.z;
  let line = args.input.from(args.planes.offset(place.plane, select(chosen, int3(0), place.at)));
  let stride = args.planes.stride(args.along);
  let member = int(lane % Team);
  var sum = Backward ? backward(line, stride, position, member) : forward(line, stride, position, member);
  if (Team > 1) sum = mergeTeam(Total(sum), lane, Team).value;
  if (member == 0) args.output.store(index, Out.size == 1 ? clamp(sum + 0.5, T(0), T(255)) : sum);
}
