// Pairs each point of an index space with an element of `plain`, and through index tensors with one of `table`.
// Offsets count units of `Bytes`. Element and Sum, the two tensors' dtypes, matter only to AtomicAdd.
import lib.atomic;
import lib.index;

static const uint Gather = 0;     // plain = table[...]
static const uint Scatter = 1;    // table[...] = plain
static const uint AtomicAdd = 2;  // table[...] += plain
static const uint Locate = 3;     // plain = the offset in the table, or Nowhere

static const uint Nowhere = 0x7fffffff;
static const int Slots = Indices > 0 ? Indices : 1;

struct Index {
  Memory<I32> values;
  uint size;
  uint stride;
  uint words;  // 1 for int32, 2 for int64
  uint wrap;   // added to a negative index
}

struct Args {
  uint64_t plain;
  uint64_t table;
  Fault fault;
  Index indices[Slots];
  uint count;
  uint start;
  Indexer<Rank, Indices + 2> points;
}

Memory<U8> unit(uint64_t base, uint offset) { return Memory<U8>(base + uint64_t(offset) * Bytes); }

[ForceInline]
uint locate(uint offsets[Indices + 2]) {
  var place = args.start + offsets[1];
  var inside = true;
  [ForceUnroll]
  for (int i = 0; i < Indices; i++) {
    let index = args.indices[i];
    let words = Memory<I32>(index.values.address + uint64_t(offsets[i + 2]) * (4 * index.words));
    let low = words.load(0);
    let high = words.load(index.words - 1);
    let position = uint(low) + (low < 0 ? index.wrap : 0);
    inside = bool(uint(inside) & uint(position < index.size) & (uint(index.words == 1) | uint(high == low >> 31)));
    place += position * index.stride;
  }
  return inside ? place : Nowhere;
}

void add(uint64_t address, float value) { atomicAdd(Memory<F32>(address), 0, value); }
void add(uint64_t address, int value) { atomicAdd(Memory<I32>(address), 0, value); }

// Word by word. Each addition that wraps the low word sees it, so the carries add up in any order.
void add(uint64_t address, int64_t value) {
  let low = uint(value);
  let before = ((Atomic<uint>*)address).add(low);
  let high = uint(value >> 32) + (before + low < low ? 1u : 0u);
  if (high != 0) ((Atomic<uint>*)(address + 4)).add(high);
}

void kernel(uint group, uint lane) {
  uint nears[Unroll];
  uint fars[Unroll];
  Pack<U8> packs[Unroll];
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    let offsets = args.points.offsets(min((group * Unroll + u) * GroupSize + lane, args.count - 1));
    nears[u] = offsets[0];
    fars[u] = locate(offsets);
  }
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    // A bad index gathers the output's own value, as the table may be empty.
    let source = Action == Gather && fars[u] != Nowhere ? unit(args.table, fars[u]) : unit(args.plain, nears[u]);
    packs[u] = Action == Locate ? Pack<U8>(uint4(fars[u])) : source.loadPack<Bytes>(0);
  }
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    if ((group * Unroll + u) * GroupSize + lane >= args.count) return;
    if (fars[u] == Nowhere) args.fault.raise();
    if (Action == Gather || Action == Locate) {
      unit(args.plain, nears[u]).storePack<Bytes>(0, packs[u]);
    } else if (fars[u] != Nowhere) {
      if (Action == Scatter) unit(args.table, fars[u]).storePack<Bytes>(0, packs[u]);
      if (Action == AtomicAdd) add(Memory<Sum>(args.table).addressOf(fars[u]), Pack<Element>(packs[u].words).get(0));
    }
  }
}
