// A thread takes one point in a split of the channels. It adds to the input's gradient atomically, and writes its split's
// share of the grid's.
import lib.atomic;
#include "ops/resample/grid.slang"

typealias Sum = given::Sum;  // of both gradients

struct Args {
  Output<Sum> gradInput;  // null if it is not wanted
  Output<Sum> gradGrid;   // one for each split
  Input<Element> gradOutput;
  uint planeSize;
  uint channelsPerThread;
  uint groupsPerSplit;
  Sampler sampler;
}

void kernel(uint group, uint lane) {
  let point = group % args.groupsPerSplit * GroupSize + lane;
  if (point >= args.sampler.count) return;
  var image = point;
  let position = args.sampler.points.split(image);
  let taps = args.sampler.taps(point);
  let split = group / args.groupsPerSplit;
  T gradPoint[Rank] = {};
  for (uint c = split * args.channelsPerThread; c < min((split + 1) * args.channelsPerThread, args.sampler.channels); c++) {
    let plane = args.sampler.input.from(image * args.sampler.batchStride + c * args.sampler.channelStride);
    let flatPlane = image * args.sampler.channels + c;
    let grad = args.gradOutput.load(flatPlane * args.sampler.points.value + position);
    [ForceUnroll]
    for (uint n = 0; n < Corners; n++) {
      let corner = cornerOf(taps, n);
      [ForceUnroll]
      for (uint axis = 0; axis < (Taps > 1 ? Rank : 0); axis++) {
        gradPoint[axis] = fma(read(plane, corner) * grad, corner.slopes[axis], gradPoint[axis]);
      }
    }
    [ForceUnroll]
    for (uint n = 0; n < Corners; n++) {
      let corner = cornerOf(taps, n);
      if (corner.inside && !args.gradInput.isNull) {
        atomicAdd(args.gradInput, flatPlane * args.planeSize + corner.flat, grad * corner.weight);
      }
    }
  }
  [ForceUnroll]
  for (uint axis = 0; axis < Rank; axis++) {
    args.gradGrid.store((split * args.sampler.count + point) * Rank + axis, gradPoint[axis]);
  }
}
