// The best path to each state of a CTC lattice. One group takes it through a span of time.
import lib.memory;

typealias Element = given::Element;
typealias Sum = given::Sum;

struct Args {
  Output<Sum> scores;  // [2][state]: before even and odd times
  Output<U8> moves;    // [time][state]: how many states back the best path came from
  Input<Element> logProbs;
  Input<I64> labels;  // [state]: the targets, with a blank before, between and after them
  uint states, classes, first, end;
}

void kernel(uint group, uint lane) {
  for (uint time = args.first; time < args.end; time++) {
    let before = args.scores.from(time % 2 * args.states);
    for (uint state = lane; state < args.states; state += GroupSize) {
      let label = uint(args.labels.loadBits(state));
      // A path may skip the blank between two different labels.
      let reach = state >= 2 && label != uint(args.labels.loadBits(max(state, 2) - 2)) ? 2 : min(state, 1);
      var best = before.load(state);
      uint move = 0;
      [ForceUnroll]
      for (uint back = 1; back <= 2; back++) {
        let other = before.load(state - min(back, reach));
        move = other > best ? back : move;
        best = other > best ? other : best;
      }
      args.scores.store((time + 1) % 2 * args.states + state, best + args.logProbs.load(time * args.classes + label));
      args.moves.store(time * args.states + state, move);
    }
    AllMemoryBarrierWithGroupSync();
  }
}
