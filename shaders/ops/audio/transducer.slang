// The log probabilities of reaching each node of a transducer's lattice, and of going on from it to the end. A group takes
// one sequence in one direction, through a span of the diagonals where time + labels is constant.
import lib.math;
import lib.memory;

struct Args {
  Output<F32> paths;  // [forwards, backwards][sequence][times + 1][labels + 1], at first -infinity
  Input<F32> blanks;  // [sequence][time][label]: the log probability of a step in time
  Input<F32> emits;   // and of a step to the next label
  Input<I32> sequenceTimes;
  Input<I32> sequenceTargets;
  uint sequences, times, labels, first, end;
}

void kernel(uint group, uint lane) {
  let impossible = asfloat(0xff800000);
  let sequence = group % args.sequences;
  let backwards = group >= args.sequences;
  let lastTime = args.sequenceTimes.load(sequence) - 1;
  let lastLabel = args.sequenceTargets.load(sequence);
  let row = args.labels + 1;
  let paths = args.paths.from(group * (args.times + 1) * row);
  if (backwards && args.first == 0 && lane == 0) paths.store((lastTime + 1) * row + lastLabel, 0.0);
  for (int diagonal = args.first; diagonal < min(int(args.end), lastTime + lastLabel + 1); diagonal++) {
    AllMemoryBarrierWithGroupSync();
    for (int step = max(diagonal - lastTime, 0) + lane; step <= min(diagonal, lastLabel); step += GroupSize) {
      let label = backwards ? lastLabel - step : step;
      let time = backwards ? lastTime - (diagonal - step) : diagonal - step;
      let node = time * row + label;
      let edge = (sequence * args.times + time) * args.labels + label;
      var byBlank = diagonal == 0 ? 0.0 : impossible;
      var byLabel = impossible;
      if (backwards) {
        byBlank = paths.load(node + row) + args.blanks.load(edge);
        if (step > 0) byLabel = paths.load(node + 1) + args.emits.load(edge);
      } else {
        if (time > 0) byBlank = paths.load(node - row) + args.blanks.load(edge - args.labels);
        if (step > 0) byLabel = paths.load(node - 1) + args.emits.load(edge - 1);
      }
      paths.store(node, math::logAddExp(byBlank, byLabel));
    }
  }
}
