// Interpolation along one axis, with filters of any length; or, with Backward, its transpose, as a gather.
#include "ops/resample/axis.slang"

typealias Out = given::Out;
typealias In = given::In;
static const bool Backward = given::Backward;
static const uint Team = given::Team;  // the threads that share a sum: 1 or GroupSize
static const int Lines = given::Lines;  // a thread's, in planes far apart: they share their weights
static const uint StateBytes = sizeof(T);
#include "lib/team.slang"

struct Args {
  Output<Out> output;
  Input<In> input;
  Input<Real> normalizers;  // if Antialias
  Axis axis;
  Planes planes;
  uint along;
  uint lineStride;
}

typealias Sums = vector<T, Lines>;

Sums loadEach(Input<In> line, uint offset) {
  Sums values;
  [ForceUnroll]
  for (int l = 0; l < Lines; l++) values[l] = line.load(offset + l * args.lineStride).to<T>();
  return values;
}

T normalizer(int o) { return Antialias ? args.normalizers.load(o) : T(1); }

Sums forward(Input<In> line, uint stride, int o, int member) {
  let footprint = args.axis.footprint(o);
  var sum = Sums(0);
  for (int i = footprint.first + member; i < footprint.end; i += Team) {
    sum = fma(loadEach(line, args.axis.clamp(i) * stride), Sums(footprint.weight(i)), sum);
  }
  return sum * normalizer(o);
}

// Roughly the output that lies at `place`.
int outputAt(T place) {
  return int(clamp(place / args.axis.scale.value, T(0), T(args.axis.resampledSize)));
}

Sums backward(Input<In> line, uint stride, int i, int member) {
  // A range that is too wide, of which `footprint` picks the outputs that really read i.
  let last = args.axis.resampledSize - 1;
  let margin = 1 + last / (1 << 20);
  let everywhere = args.axis.scale.value == 0;
  let middle = T(i) + (Taps == 1 || Antialias ? 0.5 : args.axis.after);
  let low = everywhere || i == 0 ? 0 : max(outputAt(middle - args.axis.reach()) - margin, 0);
  let high = everywhere || i + int(Taps) / 2 >= args.axis.size - 1 ? last : min(outputAt(middle + args.axis.reach()) + margin, last);
  var sum = Sums(0);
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
    if (reads) sum = fma(loadEach(line, o * stride), Sums(weight * normalizer(o)), sum);
  }
  return sum;
}

void kernel(uint group, uint lane) {
  let index = group * (GroupSize / Team) + lane / Team;
  let count = args.planes.count / Lines;
  if (index >= count) return;
  let place = args.planes.place<3>(index);
  let chosen = uint3(0, 1, 2) == args.along;
  let position = chosen.x ? place.at.x : chosen.y ? place.at.y : place.at.z;
  let line = args.input.from(args.planes.offset(place.plane, select(chosen, int3(0), place.at)));
  let stride = args.planes.stride(args.along);
  let member = int(lane % Team);
  let sums = Backward ? backward(line, stride, position, member) : forward(line, stride, position, member);
  [ForceUnroll]
  for (int l = 0; l < Lines; l++) {
    let sum = Team > 1 ? mergeTeam(Total(sums[l]), lane, Team).value : sums[l];
    if (member == 0) args.output.store(index + l * count, Out.size == 1 ? clamp(sum + 0.5, T(0), T(255)) : sum);
  }
}
