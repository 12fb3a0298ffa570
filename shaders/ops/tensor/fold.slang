// Adds overlapping windows back into [plane, y, x]. Each element gathers from the windows that cover it.
import lib.index;
import lib.memory;

typealias Element = given::Element;

struct Axis {
  Divisor size;
  Divisor stride;
  Divisor dilation;
  uint padding;
  uint reach;  // from a window's first tap to its last
  uint windows;
  uint windowStride;
  uint tapStride;

  uint firstWindow(uint at) { return at > reach ? stride.quotient(at - reach + stride.value - 1) : 0; }
  uint endWindow(uint at) { return min(stride.quotient(at) + 1, windows); }

  // False if the element falls between the window's taps.
  bool find(uint at, uint window, out uint offset) {
    var tap = at - window * stride.value;
    let between = dilation.split(tap);
    offset = window * windowStride + tap * tapStride;
    return between == 0;
  }
}

struct Args {
  Output<Element> output;
  Input<Element> input;
  uint count;
  uint planeStride;
  Axis y;
  Axis x;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  var plane = index;
  let x = args.x.size.split(plane) + args.x.padding;
  let y = args.y.size.split(plane) + args.y.padding;

  var sum = Element.Value(0);
  for (uint windowY = args.y.firstWindow(y); windowY < args.y.endWindow(y); windowY++) {
    uint offsetY, offsetX;
    if (!args.y.find(y, windowY, offsetY)) continue;
    for (uint windowX = args.x.firstWindow(x); windowX < args.x.endWindow(x); windowX++) {
      if (args.x.find(x, windowX, offsetX)) sum += args.input.load(plane * args.planeStride + offsetY + offsetX);
    }
  }
  args.output.store(index, sum);
}
