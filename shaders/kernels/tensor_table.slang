// The arguments of a kernel that works on many tensors at once. It is included, not imported: it needs the
// kernel's own `struct Settings`.
//
// Each entry has a tensor from each of `Lists` lists, all of one length and layout. A group takes one piece of
// one entry: `Unroll` packs of `Width` elements per thread.

typealias Element = given::Element;
static const uint Lists = given::Lists;
static const uint Outputs = given::Outputs;  // the lists that are written
static const uint Loads = given::Loads;  // bit i: list i is read
static const uint Stores = given::Stores;  // bit i: list i is written
static const bool HasStepCounts = given::HasStepCounts;
static const uint Capacity = given::Capacity;
static const uint Unroll = given::Unroll;
static const uint Width = given::Width;

[ForceInline]
uint outputsBefore(uint list) {
  let earlier = Stores & ((1u << list) - 1);
  return (earlier & 1) + (earlier >> 1 & 1) + (earlier >> 2 & 1) + (earlier >> 3 & 1) + (earlier >> 4);
}

struct Entry {
  Output<Element> outputs[Outputs];  // these two are the lists
  Input<Element> inputs[Lists - Outputs];
  Input<F32> stepCount[HasStepCounts ? 1 : 0];
  uint64_t extra;
  uint count;
  uint firstGroup;

  [ForceInline]
  Input<Element> list(uint l) {
    if ((Stores >> l & 1) != 0) return outputs[outputsBefore(l)].asInput;
    return inputs[l - outputsBefore(l)];
  }
}

struct Args {
  Settings settings;
  Entry entries[Capacity];  // the unused ones start past the last group
}

Entry entryOf(uint group) {
  uint found = 0;
  [ForceUnroll]
  for (uint step = 128; step > 0; step /= 2) {
    let candidate = min(found + step, Capacity - 1);
    if (args.entries[candidate].firstGroup <= group) found = candidate;
  }
  return args.entries[found];
}

// Where this thread's pack number `u` starts. It may be past the end.
uint packStart(Entry entry, uint group, uint lane, uint u) {
  return (((group - entry.firstGroup) * Unroll + u) * GroupSize + lane) * Width;
}

// Past the end, the first pack is read instead: loads without a branch all start at once.
Pack<Element> loadPack(Entry entry, Input<Element> tensor, uint start) {
  return tensor.loadPack<Width>(start < entry.count ? start : 0);
}

void storePack(Entry entry, Output<Element> tensor, uint start, Pack<Element> pack) {
  if (start + Width <= entry.count) {
    tensor.storePack<Width>(start, pack);
    return;
  }
  [ForceUnroll]
  for (uint i = 0; i + 1 < Width; i++) {
    if (start + i < entry.count) tensor.storeBits(start + i, pack.bits(i));
  }
}

interface IUpdate {
  // `x` has an element of each list, or unless `inside`, whatever lies past their ends.
  void apply(inout Element.Value x[Lists], bool inside);
}

// Updates this thread's elements.
[ForceInline]
void updatePiece<U : IUpdate>(U update, Entry entry, uint group, uint lane) {
  Pack<Element> packs[Unroll][Lists];
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    let start = packStart(entry, group, lane, u);
    [ForceUnroll]
    for (uint l = 0; l < Lists; l++) packs[u][l] = (Loads >> l & 1) != 0 ? loadPack(entry, entry.list(l), start) : Pack<Element>();
  }
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    let start = packStart(entry, group, lane, u);
    if (start >= entry.count) return;
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      Element.Value x[Lists];
      [ForceUnroll]
      for (uint l = 0; l < Lists; l++) x[l] = packs[u][l].get(i);
      update.apply(x, start + i < entry.count);
      [ForceUnroll]
      for (uint l = 0; l < Lists; l++) packs[u][l].set(i, x[l]);
    }
    [ForceUnroll]
    for (uint l = 0; l < Lists; l++) {
      if ((Stores >> l & 1) != 0) storePack(entry, entry.outputs[outputsBefore(l)], start, packs[u][l]);
    }
  }
}
