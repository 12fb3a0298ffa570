// Evenly spaced numbers, counted from the first before `midpoint` and back from the last after it.
import lib.math;
import lib.memory;

typealias Out = given::Out;
typealias Compute = given::Compute;
typealias Real = given::Real;  // of `operand`
static const uint Finish = given::Finish;

typealias T = Compute.Value;

static const uint Scale = 1;  // from fixed point, in two steps since one factor might underflow
static const uint Power = 2;

struct Args {
  Output<Out> output;
  Scalar<Compute> first;
  Scalar<Compute> step;
  Scalar<Compute> last;
  Scalar<Real> operand;
  uint count;
  uint midpoint;
}

void kernel(uint group, uint lane) {
  let i = group * GroupSize + lane;
  if (i >= args.count) return;
  let step = args.step.value;
  let value = i < args.midpoint ? args.first.value + step * T(i) : args.last.value - step * T(args.count - 1 - i);
  let operand = args.operand.value;
  if (Finish == Scale) {
    args.output.store(i, value.to<Real.Value>() * operand * operand);
  } else if (Finish == Power) {
    args.output.store(i, math::pow(operand, value.to<Real.Value>()));
  } else {
    args.output.store(i, value);
  }
}
