// Each input element gathers from the windows over it, so that there are no atomics.
#include "ops/pool/windows.slang"

struct Args {
  Output<Element> gradInput;
  Input<I64> indices;  // with the strides of gradOutput
  Input<Element> gradOutput;
  Planes planes;
  Windows windows;
}

// A thread loads from Patch x Patch windows at once.
static const int Patch = 2;

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.planes.count) return;
  let place = args.planes.place<Rank>(index);
  let box = args.windows.covering(place.at);
  var sum = T(0);
  for (int z = box.z.first; z < box.z.end; z++) {
    for (int y = box.y.first; y < box.y.end; y += Patch) {
      for (int x = box.x.first; x < box.x.end; x += Patch) {
        [ForceUnroll]
        for (int n = 0; n < Patch * Patch; n++) {
          let wanted = int3(x + n % Patch, y + n / Patch, z);
          let at = min(wanted, int3(box.x.end, box.y.end, box.z.end) - 1);
          let offset = args.planes.offset(place.plane, at);
          let grad = args.gradOutput.load(offset);
          var counts = all(at == wanted);
          if (Largest) counts = and(counts, args.indices.load(offset) == args.windows.flatten(place.at));
          sum += select(counts, Largest ? grad : args.windows.mean(grad, args.windows.of(at)), T(0));
        }
      }
    }
  }
  args.gradInput.store(index, sum);
}
