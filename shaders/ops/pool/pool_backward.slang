// Each input element gathers from the windows over it, so that there are no atomics. A thread takes an element; with
// Wide, a group does.
#include "ops/pool/windows.slang"

static const bool Wide = given::Wide;
static const uint StateBytes = sizeof(T);
#include "lib/team.slang"

struct Args {
  Output<Element> gradInput;
  Input<I64> indices;  // with the strides of gradOutput
  Input<Element> gradOutput;
  Planes planes;
  Windows windows;
}

// A thread loads from Patch x Patch windows at once.
static const int Patch = 2;

// What the window `at` gives to the element.
[ForceInline]
T share(Place place, int3 at, bool wanted) {
  let offset = args.planes.offset(place.plane, at);
  let grad = args.gradOutput.load(offset);
  var counts = wanted;
  if (Largest) counts = and(counts, args.indices.load(offset) == args.windows.flatten(place.at));
  return select(counts, Largest ? grad : args.windows.mean(grad, args.windows.of(at)), T(0));
}

T sumAlone(Place place, Box box) {
  var sum = T(0);
  for (int z = box.z.first; z < box.z.end; z++) {
    for (int y = box.y.first; y < box.y.end; y += Patch) {
      for (int x = box.x.first; x < box.x.end; x += Patch) {
        [ForceUnroll]
        for (int n = 0; n < Patch * Patch; n++) {
          let wanted = int3(x + n % Patch, y + n / Patch, z);
          let at = min(wanted, int3(box.x.end, box.y.end, box.z.end) - 1);
          sum += share(place, at, all(at == wanted));
        }
      }
    }
  }
  return sum;
}

T sumTogether(Place place, Box box, uint lane) {
  let first = int3(box.x.first, box.y.first, box.z.first);
  let counts = max(int3(box.x.end, box.y.end, box.z.end) - first, 0);
  var sum = T(0);
  for (int n = int(lane); n < counts.x * counts.y * counts.z; n += GroupSize) {
    sum += share(place, first + int3(n % counts.x, n / counts.x % counts.y, n / counts.x / counts.y), true);
  }
  return mergeTeam(Total(sum), lane, GroupSize).value;
}

void kernel(uint group, uint lane) {
  let index = Wide ? group : group * GroupSize + lane;
  if (index >= args.planes.count) return;
  let place = args.planes.place<Rank>(index);
  let box = args.windows.covering(place.at);
  if (!Wide) return args.gradInput.store(index, sumAlone(place, box));
  let sum = sumTogether(place, box, lane);
  if (lane == 0) args.gradInput.store(index, sum);
}
