// GradScaler's rule: back off after an overflow, and grow after `interval` steps without one.
import lib.math;
import lib.memory;

struct Args {
  Output<F32> scale;
  Output<I32> goodSteps;
  Input<F32> foundInf;
  float growth;
  float backoff;
  int interval;
}

void kernel(uint group, uint lane) {
  if (lane != 0) return;
  let scale = args.scale.load(0);
  let overflowed = args.foundInf.load(0) != 0;
  let steps = args.goodSteps.load(0) + 1;
  let grown = scale * args.growth;
  args.scale.store(0, overflowed ? scale * args.backoff : steps == args.interval && math::isFinite(grown) ? grown : scale);
  args.goodSteps.store(0, overflowed || steps == args.interval ? 0 : steps);
}
