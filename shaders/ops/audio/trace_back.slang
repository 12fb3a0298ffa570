// One thread follows the best path back through a span of time, from its state at the span's last.
import lib.memory;

struct Args {
  Output<I64> path;
  Input<U8> moves;
  uint states, first, last;
}

void kernel(uint group, uint lane) {
  if (lane != 0) return;
  var state = uint(args.path.loadBits(args.last));
  for (uint time = args.last; time > args.first; time--) {
    state -= args.moves.load(time * args.states + state);
    args.path.storeBits(time - 1, state);
  }
}
