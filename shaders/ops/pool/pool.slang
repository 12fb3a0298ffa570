// The largest element, with its index, or the mean of each window. A thread takes a window; with Wide, a group does.
#include "ops/pool/windows.slang"

static const bool Wide = given::Wide;

struct Args {
  Output<Element> output;
  Output<I64> indices;
  Input<Element> input;
  Input<Element> samples;  // if Fractional
  Scalar<Element> start;  // zero, or the lowest value
  Planes planes;
  Windows windows;
}

// A thread loads Patch x Patch elements at once.
static const int Patch = 3;

struct Summary {
  T value;
  int index;

  // As on the CPU, the first of equal elements wins, and the last NaN.
  [mutating]
  void add(T x, int at, bool inOrder) {
    if (!Largest) {
      value += x;
      return;
    }
    var wins = or(x > value, math::isNan(x));
    if (!inOrder) wins = math::isNan(value) ? math::isNan(x) && at > index : wins || (x == value && at < index);
    value = select(wins, x, value);
    index = select(wins, at, index);
  }
}

groupshared Summary summaries[Wide ? GroupSize : 1];

void addAlone(inout Summary summary, uint plane, Box box) {
  for (int z = box.z.first; z < box.z.end; z += box.z.step) {
    // Rows that are longer than a patch go one at a time, which keeps the elements in order.
    let rows = box.x.first + Patch * box.x.step < box.x.end ? 1 : Patch;
    for (int y = box.y.first; y < box.y.end; y += rows * box.y.step) {
      let end = int2(box.x.end, min(box.y.end, y + rows * box.y.step));
      for (int x = box.x.first; x < box.x.end; x += Patch * box.x.step) {
        T values[Patch * Patch];
        [ForceUnroll]
        for (int n = 0; n < Patch * Patch; n++) {
          let at = int3(x + n % Patch * box.x.step, y + n / Patch * box.y.step, z);
          values[n] = args.start.value;
          if (all(at.xy < end)) values[n] = args.input.load(args.planes.offset(plane, at));
        }
        [ForceUnroll]
        for (int n = 0; n < Patch * Patch; n++) {
          let at = int3(x + n % Patch * box.x.step, y + n / Patch * box.y.step, z);
          summary.add(values[n], args.windows.flatten(at), true);
        }
      }
    }
  }
}

void addTogether(inout Summary summary, uint plane, Box box, uint lane) {
  let first = int3(box.x.first, box.y.first, box.z.first);
  let step = int3(box.x.step, box.y.step, box.z.step);
  let counts = max(int3(box.x.end, box.y.end, box.z.end) - first + step - 1, 0) / step;
  for (int n = int(lane); n < counts.x * counts.y * counts.z; n += GroupSize) {
    let at = first + step * int3(n % counts.x, n / counts.x % counts.y, n / counts.x / counts.y);
    summary.add(args.input.load(args.planes.offset(plane, at)), args.windows.flatten(at), true);
  }
  for (uint rest = GroupSize / 2; rest > 0; rest /= 2) {
    // Each round writes places that no earlier round reads.
    if (lane >= rest && lane < 2 * rest) summaries[lane] = summary;
    GroupMemoryBarrierWithGroupSync();
    if (lane < rest) summary.add(summaries[lane + rest].value, summaries[lane + rest].index, false);
  }
}

void kernel(uint group, uint lane) {
  let index = Wide ? group : group * GroupSize + lane;
  if (index >= args.planes.count) return;
  let place = args.planes.place<Rank>(index);
  let box = Fractional ? args.windows.of(place.at, args.samples.from(place.number * Rank)) : args.windows.of(place.at);
  var summary = Summary(args.start.value, args.windows.flatten(int3(box.x.first, box.y.first, box.z.first)));
  if (Wide) {
    addTogether(summary, place.plane, box, lane);
    if (lane != 0) return;
  } else {
    addAlone(summary, place.plane, box);
  }
  args.output.store(index, Largest ? summary.value : args.windows.mean(summary.value, box));
  if (Largest) args.indices.store(index, summary.index);
}
