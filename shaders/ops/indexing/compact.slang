// Packs what belongs to a dense mask's true elements, in two launches. The first counts those of each tile. The second
// has the running sum of the counts, and writes their coordinates or the elements of `input`.
import lib.index;
import lib.memory;
#include "lib/prefix.slang"

static const uint Action = given::Action;
static const uint Size = given::Size;  // the coordinates, or the bytes, of an element

static const uint Count = 0;
static const uint Coordinates = 1;
static const uint Elements = 2;

static const uint Run = 16;
static const uint Tile = Run * GroupSize;

struct Args {
  Output<Untyped> output;
  Input<Untyped> input;
  Input<Bool> mask;
  Input<U32> counts;
  uint elements;
  uint rows;  // of the output
  Divisor sizes[Action == Coordinates ? Size : 1];
}

groupshared uint chosen[Action == Count ? 1 : Tile];

// A bit for each element of the run.
uint loadRun(uint first) {
  if (first >= args.elements) return 0;
  let pack = args.mask.misalignment(0, Run) == 0 ? args.mask.loadPack<Run>(first) : args.mask.loadUnaligned<Run>(first);
  uint bits = 0;
  [ForceUnroll]
  for (uint i = 0; i < 4; i++) {
    let word = pack.words[i];
    let tops = ((word & 0x7f7f7f7f) + 0x7f7f7f7f | word) & 0x80808080;  // of the bytes that aren't zero
    bits |= tops * 0x204081 >> 28 << 4 * i;
  }
  return bits & (1u << min(args.elements - first, Run)) - 1;
}

void writeCoordinates(uint row, uint element) {
  static const uint PerPack = Size % 2 == 0 ? 2 : 1;
  var rest = element;
  var pack = Pack<I64>();
  [ForceUnroll]
  for (int d = Size - 1; d >= 0; d--) {
    pack.setBits(d % PerPack, d > 0 ? args.sizes[d].split(rest) : rest);
    if (d % PerPack == 0) args.output.viewAs<I64>().storePack<PerPack>(row * Size + d, pack);
  }
}

void copyElement(uint row, uint element) {
  let pack = args.input.viewAs<U8>(uint64_t(element) * Size).loadPack<Size>(0);
  args.output.viewAs<U8>(uint64_t(row) * Size).storePack<Size>(0, pack);
}

void kernel(uint group, uint lane) {
  let first = group * Tile + lane * Run;
  let bits = loadRun(first);
  let prefix = prefixSum(countbits(bits), lane);
  if (Action == Count) {
    if (lane == 0) args.output.viewAs<U32>().store(group, prefix.total);
    return;
  }
  var next = prefix.before;
  [ForceUnroll]
  for (uint i = 0; i < Run; i++) {
    if ((bits >> i & 1) != 0) chosen[next++] = first + i;
  }
  GroupMemoryBarrierWithGroupSync();
  let firstRow = args.counts.load(group) - prefix.total;
  for (var i = lane; i < prefix.total && firstRow + i < args.rows; i += GroupSize) {
    if (Action == Coordinates) writeCoordinates(firstRow + i, chosen[i]);
    if (Action == Elements) copyElement(firstRow + i, chosen[i]);
  }
}
