// The recursion of connectionist temporal classification, for `Steps` time steps. A thread has one state of one
// sequence. Each step needs the two states before it, so a group also repeats the 2 Steps states before its own.
//
// Backwards, time and the states are mirrored, which makes it the same recursion.
import lib.math;
import lib.memory;

typealias Element = given::Element;
static const uint Steps = given::Steps;

typealias T = Element.Value;
static const int Halo = 2 * Steps;

struct Args {
  // [sequence][time][state]: the log probability of reaching a state, and forwards also of its label.
  Output<Element> paths;
  Output<Element> loss;  // forwards
  Output<I64> labels;    // backwards: [sequence][state]
  Input<Element> logProbs;
  Input<I64> targets;
  Input<I32> sequences;  // of each: its time steps, its targets, and where those start
  Fault fault;
  uint strides[3];  // of logProbs: time, sequence, class
  uint classes;
  uint blank;
  uint times;
  uint states;
  uint groupsPerSequence;
  int firstTime;
  uint backwards;
}

groupshared T posted[2][GroupSize + 2];

struct Sequence {
  uint number;
  int times;
  int lastState;
  uint firstTarget;

  uint timeAt(int time) { return args.backwards != 0 ? times - 1 - time : time; }
  uint stateAt(int state) { return args.backwards != 0 ? lastState - state : state; }
  uint pathAt(int time, int state) { return (number * args.times + timeAt(time)) * args.states + stateAt(state); }
  bool has(int state) { return state >= 0 && state <= lastState; }

  uint label(int state) {
    if (!has(state) || (state & 1) == 0) return args.blank;
    let target = args.targets.loadBits(firstTarget + stateAt(state) / 2);
    if (target < args.classes) return uint(target);
    args.fault.raise();
    return args.blank;
  }

  T score(int time, uint label) {
    if (time >= times) return T(0);
    return args.logProbs.load(timeAt(time) * args.strides[0] + number * args.strides[1] + label * args.strides[2]);
  }
}

void kernel(uint group, uint lane) {
  let impossible = T(asfloat(0xff800000));
  let number = group / args.groupsPerSequence;
  let facts = args.sequences.from(3 * number);
  let sequence = Sequence(number, facts.load(0), 2 * facts.load(1), uint(facts.load(2)));
  let state = int(group % args.groupsPerSequence * (GroupSize - Halo) + lane) - Halo;
  let owned = lane >= Halo && sequence.has(state);
  let label = sequence.label(state);
  // A path may skip the blank between two different labels.
  let skips = label != sequence.label(state - 2);
  if (owned && args.backwards != 0) args.labels.store(number * args.states + sequence.stateAt(state), label);

  var path = args.firstTime == 0 && state == 0 ? T(0) : impossible;
  if (args.firstTime > 0 && args.firstTime <= sequence.times && sequence.has(state)) {
    path = args.paths.load(sequence.pathAt(args.firstTime - 1, state));
    if (args.backwards != 0) path += sequence.score(args.firstTime - 1, label);
  }
  if (lane < 4) posted[lane / 2][lane % 2] = impossible;
  var score = sequence.score(args.firstTime, label);
  for (int time = args.firstTime; time < args.firstTime + Steps; time++) {
    let next = sequence.score(time + 1, label);
    posted[time & 1][lane + 2] = path;
    GroupMemoryBarrierWithGroupSync();
    let before = math::logAddExp(posted[time & 1][lane + 1], skips ? posted[time & 1][lane] : impossible);
    let arrival = math::logAddExp(path, before);
    path = sequence.has(state) ? arrival + score : impossible;
    score = next;
    if (owned && time < sequence.times) args.paths.store(sequence.pathAt(time, state), args.backwards != 0 ? arrival : path);
    // One step past the end, the last blank is reached from both states where a path may end.
    if (owned && time == sequence.times && state == sequence.lastState && args.backwards == 0) args.loss.store(number, -arrival);
  }
}
