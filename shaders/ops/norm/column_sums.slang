// Adds up the partial sums of layer_norm_backward.slang. A group takes `Across` columns.
import lib.memory;

typealias Parameter = given::Parameter;
typealias Statistic = given::Statistic;
static const uint Across = given::Across;

typealias T = Statistic.Value;
static const uint StateBytes = sizeof(T);
#include "lib/team.slang"

static const uint Unroll = 8;  // loads in flight

struct Args {
  Output<Parameter> ofWeight;
  Output<Parameter> ofBias;  // may be null
  Input<Statistic> partials;
  uint rows;
  uint width;  // of the partial sums: the weight's columns, then any of the bias
  uint columns;
}

void kernel(uint group, uint lane) {
  static const uint Team = GroupSize / Across;
  let column = min(group * Across + lane % Across, args.width - 1);
  var sum = T(0);
  for (uint first = lane / Across; first < args.rows; first += Unroll * Team) {
    [ForceUnroll]
    for (uint u = 0; u < Unroll; u++) {
      let value = args.partials.load(min(first + u * Team, args.rows - 1) * args.width + column);
      sum += first + u * Team < args.rows ? value : T(0);
    }
  }
  sum = mergeTeam(Total(sum), lane, Team, Across).value;
  if (lane >= Across || group * Across + lane >= args.width) return;
  (column < args.columns ? args.ofWeight : args.ofBias).store(column < args.columns ? column : column - args.columns, sum);
}
