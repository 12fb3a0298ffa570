// For each output along an axis, what makes an antialiasing filter's weights sum to 1.
#include "ops/resample/axis.slang"

static const uint Team = given::Team;  // the threads that share a sum: 1 or GroupSize
static const uint StateBytes = sizeof(T);
#include "lib/team.slang"

struct Args {
  Output<Real> output;
  Axis axis;
}

void kernel(uint group, uint lane) {
  let index = int(group * (GroupSize / Team) + lane / Team);
  if (index >= args.axis.resampledSize) return;
  let footprint = args.axis.footprint(index);
  let member = int(lane % Team);
  var total = T(0);
  for (int i = footprint.first + member; i < footprint.end; i += Team) total += footprint.weight(i);
  if (Team > 1) total = mergeTeam(Total(total), lane, Team).value;
  if (member == 0) args.output.store(index, total == 0 ? T(1) : math::divide(T(1), total));
}
