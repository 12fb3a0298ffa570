// y[n] = x[n] - sum of a[k] y[n - k], oldest first. A thread takes one signal through a span of samples, as a sum of
// partial responses would round otherwise than the CPU does, and far worse for a sharp filter.
import lib.memory;

typealias Element = given::Element;
static const uint Near = given::Near;  // so many past outputs stay in registers
static const uint Run = given::Run;    // so many inputs are loaded before the first is needed

typealias T = Element.Value;

struct Args {
  Output<Element> outputs;  // [signal][taps + samples]
  Input<Element> inputs;    // [signal][samples]
  Input<Element> weights;   // [channel][taps + 1], of the oldest output first
  uint signals, channels, taps, samples, first, end;
}

void kernel(uint group, uint lane) {
  let signal = group * GroupSize + lane;
  if (signal >= args.signals) return;
  let inputs = args.inputs.from(signal * args.samples);
  let outputs = args.outputs.from(signal * (args.taps + args.samples));
  let weights = args.weights.from(signal % args.channels * (args.taps + 1));
  let far = int(args.taps) - int(Near);
  T nearWeights[Near], past[Near];
  [ForceUnroll]
  for (int k = 0; k < Near; k++) {
    nearWeights[k] = far + k < 0 ? T(0) : weights.load(max(far + k, 0));
    past[k] = far + k < 0 ? T(0) : outputs.load(args.first + max(far + k, 0));
  }
  for (uint start = args.first; start < args.end; start += Run) {
    T run[Run];
    [ForceUnroll]
    for (uint i = 0; i < Run; i++) run[i] = inputs.load(min(start + i, args.end - 1));
    [ForceUnroll]
    for (uint i = 0; i < Run; i++) {
      let sample = min(start + i, args.end - 1);
      var y = run[i];
      for (int k = 0; k < far; k++) y -= outputs.load(sample + k) * weights.load(k);
      [ForceUnroll]
      for (int k = 0; k < Near; k++) {
        y -= far + k < 0 ? T(0) : past[k] * nearWeights[k];
        past[k] = k + 1 < Near ? past[min(k + 1, Near - 1)] : roundTo<Element>(y);
      }
      if (start + i < args.end) outputs.store(args.taps + sample, y);
    }
  }
}
