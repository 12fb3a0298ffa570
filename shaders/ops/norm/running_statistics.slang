// What batch norm makes of a batch's statistics, for each channel. Any output may be null.
import lib.math;
import lib.memory;

typealias Statistic = given::Statistic;
typealias Running = given::Running;

struct Args {
  Output<Running> runningMean;
  Output<Running> runningVariance;
  Output<Statistic> rstd;
  Input<Statistic> mean;
  Input<Statistic> variance;
  Scalar<Statistic> eps;
  Scalar<Statistic> kept;
  Scalar<Statistic> ofMean;
  Scalar<Statistic> ofVariance;
  uint channels;
}

void update(Output<Running> running, uint channel, Statistic.Value added) {
  if (!running.isNull) running.store(channel, running.load(channel).to<Statistic.Value>() * args.kept.value + added);
}

void kernel(uint group, uint lane) {
  let channel = group * GroupSize + lane;
  if (channel >= args.channels) return;
  let variance = args.variance.load(channel);
  update(args.runningMean, channel, args.mean.load(channel) * args.ofMean.value);
  update(args.runningVariance, channel, variance * args.ofVariance.value);
  if (!args.rstd.isNull) args.rstd.store(channel, math::rsqrt(variance + args.eps.value));
}
