// The gradient of a reflecting or replicating pad along the middle dimension of [outer, length, inner].
import lib.index;
import lib.memory;

typealias Out = given::Out;
typealias In = given::In;
static const bool Reflect = given::Reflect;

struct Args {
  Output<Out> output;
  Input<In> gradient;
  uint count;
  Divisor inner;
  Divisor length;
  int paddedLength;
  int before;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  var outer = index;
  let inner = args.inner.split(outer);
  let at = int(args.length.split(outer));
  let last = int(args.length.value) - 1;
  let row = args.gradient.from(outer * args.paddedLength * args.inner.value + inner);

  var sum = In.Value(0);
  if (Reflect) {
    int sources[3] = { at, at > 0 ? -at : -1 - args.before, at < last ? 2 * last - at : -1 - args.before };
    [ForceUnroll]
    for (int i = 0; i < 3; i++) {
      let padded = sources[i] + args.before;
      if (padded >= 0 && padded < args.paddedLength) sum += row.load(padded * args.inner.value);
    }
  } else {
    let end = at == last ? args.paddedLength : min(at + args.before + 1, args.paddedLength);
    for (int padded = at == 0 ? 0 : max(at + args.before, 0); padded < end; padded++) {
      sum += row.load(padded * args.inner.value);
    }
  }
  args.output.store(index, sum);
}
