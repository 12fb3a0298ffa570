// The arguments of a kernel that works on many tensors at once. It is included, not imported: it needs the
// kernel's own `struct Settings`, and the host's TensorTable defines the rest.
//
// Each entry has a tensor from each of `Lists` lists, all of one length and layout. A group takes one piece of
// one entry: `Unroll` packs of `Width` elements per thread.

struct Entry {
  Memory<Element> lists[Lists];
  uint64_t extra;
  uint count;
  uint firstGroup;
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
Pack<Element> loadPack(Entry entry, Memory<Element> tensor, uint start) {
  return tensor.loadPack<Width>(start < entry.count ? start : 0);
}

void storePack(Entry entry, Memory<Element> tensor, uint start, Pack<Element> pack) {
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

// Updates this thread's elements. Bit i of Loads says that list i is read, and of Stores that it is written.
[ForceInline]
void updatePiece<U : IUpdate>(U update, Entry entry, uint group, uint lane) {
  Pack<Element> packs[Unroll][Lists];
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    let start = packStart(entry, group, lane, u);
    [ForceUnroll]
    for (uint l = 0; l < Lists; l++) packs[u][l] = (Loads >> l & 1) != 0 ? loadPack(entry, entry.lists[l], start) : Pack<Element>();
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
      if ((Stores >> l & 1) != 0) storePack(entry, entry.lists[l], start, packs[u][l]);
    }
  }
}
