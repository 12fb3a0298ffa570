// output[plane][indices[i]] = input[i], all contiguous.
import lib.index;
import lib.memory;

struct Args {
  Memory<Element> output;
  Memory<Element> input;
  Memory<I64> indices;
  Fault fault;
  uint count;
  uint outputPlane;
  Divisor inputPlane;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  let target = args.indices.loadBits(index);
  if (target >= args.outputPlane) return args.fault.raise();
  args.output.storeBits(args.inputPlane.quotient(index) * args.outputPlane + uint(target), args.input.loadBits(index));
}
