// Sorts dense rows, and keeps the first `wanted` elements of each. An element becomes a key and its position, so
// that no two are equal and the sort is stable.
//
// The first launch sorts runs of `span` elements in shared memory. Each later one (Merging) joins pairs of runs:
// an entry's new place is its own plus the number of smaller entries in the other run. Between launches a row is
// its runs, each cut to `wanted` entries. The launch that leaves one run writes the outputs.
import lib.index;
import lib.memory;
import lib.order;

typealias Element = given::Element;
typealias KeyType = given::KeyType;  // an unsigned integer
static const uint Tile = given::Tile;  // elements in shared memory
static const bool Merging = given::Merging;

typealias Key = KeyType.Value;

struct Entry {
  Key key;
  uint position;

  bool precedes(Entry other) { return key < other.key || (key == other.key && position < other.position); }
}

struct Entries<let Writable : bool> {
  Memory<KeyType, Writable> keys;
  Memory<U32, Writable> positions;

  Entry load(uint place) { return { keys.load(place), positions.load(place) }; }
}

struct Args {
  Output<Element> values;
  Output<I64> indices;
  Entries<true> to;  // null in the last launch
  Entries<false> from;
  Input<Element> input;
  uint descending;
  uint rows;
  uint columns;
  uint wanted;
  uint pitch;  // of the rows of entries
  uint spanShift;
  Divisor perRow;  // runs, or if Merging, entries
  Divisor perRun;  // entries
}

// Stores an entry of a run that holds `perRun` at most.
void emit(Entry entry, uint row, uint run, uint perRun, uint rank) {
  if (rank >= args.wanted) return;
  if (args.to.keys.isNull) {
    args.values.storeBits(row * args.wanted + rank, args.input.loadBits(row * args.columns + entry.position));
    args.indices.store(row * args.wanted + rank, entry.position);
  } else {
    args.to.keys.store(row * args.pitch + run * perRun + rank, entry.key);
    args.to.positions.store(row * args.pitch + run * perRun + rank, entry.position);
  }
}

groupshared Key keys[Merging ? 1 : Tile];
groupshared uint positions[Merging ? 1 : Tile];

Entry loadShared(uint slot) { return { keys[slot], positions[slot] }; }

void storeShared(uint slot, Entry entry) {
  keys[slot] = entry.key;
  positions[slot] = entry.position;
}

// A bitonic network, on as many runs as fill the tile. Slots past the end of a row sort last.
void sortRuns(uint group, uint lane) {
  let span = 1u << args.spanShift;
  let firstRun = group * (Tile >> args.spanShift);
  for (var slot = lane; slot < Tile; slot += GroupSize) {
    var row = firstRun + (slot >> args.spanShift);
    Entry entry = { ~Key(0), args.perRow.split(row) * span + (slot & (span - 1)) };
    if (row < args.rows && entry.position < args.columns) {
      let key = keyOf(args.input.load(row * args.columns + entry.position));
      entry.key = args.descending != 0 ? ~key : key;
    }
    storeShared(slot, entry);
  }
  GroupMemoryBarrierWithGroupSync();

  for (uint size = 2; size <= span; size *= 2) {
    for (var gap = size / 2; gap > 0; gap /= 2) {
      [ForceUnroll]
      for (uint i = 0; i < Tile / 2 / GroupSize; i++) {
        let pair = i * GroupSize + lane;
        let low = 2 * pair - (pair & (gap - 1));
        // A stage begins by comparing each block with its own mirror image, so that every block ascends.
        let high = low ^ (2 * gap == size ? size - 1 : gap);
        let a = loadShared(low);
        let b = loadShared(high);
        if (b.precedes(a)) {
          storeShared(low, b);
          storeShared(high, a);
        }
      }
      GroupMemoryBarrierWithGroupSync();
    }
  }

  for (var slot = lane; slot < Tile; slot += GroupSize) {
    var row = firstRun + (slot >> args.spanShift);
    let run = args.perRow.split(row);
    let entry = loadShared(slot);
    if (row < args.rows && entry.position < args.columns) emit(entry, row, run, args.perRun.value, slot & (span - 1));
  }
}

void mergeRuns(uint thread) {
  var row = thread;
  let place = args.perRow.split(row);
  if (row >= args.rows) return;
  var run = place;
  let rank = args.perRun.split(run);
  let entry = args.from.load(row * args.pitch + place);

  let otherStart = min((run ^ 1) * args.perRun.value, args.perRow.value);
  uint low = 0;
  var high = min(args.perRun.value, args.perRow.value - otherStart);
  while (low < high) {
    let middle = (low + high) / 2;
    let other = row * args.pitch + otherStart + middle;
    // Positions needn't be read: those of the earlier run are all smaller.
    let key = args.from.keys.load(other);
    if (key < entry.key || (key == entry.key && run % 2 == 1)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  emit(entry, row, run / 2, min(2 * args.perRun.value, args.wanted), rank + low);
}

void kernel(uint group, uint lane) {
  if (Merging) {
    mergeRuns(group * GroupSize + lane);
  } else {
    sortRuns(group, lane);
  }
}
