// Pairs each point of an index space with an element of `plain`, and through index tensors with one of `table`.
// Of the two tensors, the one that the Action writes is `target`.
import lib.atomic;
import lib.index;

static const uint Action = given::Action;
static const uint Bytes = given::Bytes;  // the unit of offsets
typealias Element = given::Element;  // the source's dtype, for the actions that compute
typealias Sum = given::Sum;  // the target's
static const uint Indices = given::Indices;
static const uint Rank = given::Rank;
static const uint Unroll = given::Unroll;

static const uint Gather = 0;      // plain = table[...]
static const uint Scatter = 1;     // table[...] = plain
static const uint Locate = 2;      // plain = the offset in the table, or Nowhere
static const uint Add = 3;         // table[...] += plain, atomically like the rest
static const uint AddInGroup = 4;  // the same, through copies of a small table in shared memory
static const uint Maximum = 5;
static const uint Minimum = 6;

static const uint Nowhere = 0x7fffffff;

struct Index {
  Input<Untyped> values;
  uint size;
  uint stride;
  uint words;  // 1 for int32, 2 for int64
  uint wrap;   // added to a negative index
}

struct Args {
  Output<Untyped> target;
  Input<Untyped> source;
  Fault fault;
  Index indices[Indices];
  uint count;
  uint start;
  uint span;       // for AddInGroup: of the table,
  uint copyShift;  // which has 2^copyShift copies
  uint rounds;     // of `Unroll` points for each thread
  Indexer<Rank, Indices + 2> points;
}

Input<U8> sourceAt(uint offset) { return args.source.viewAs<U8>(uint64_t(offset) * Bytes); }
Output<U8> targetAt(uint offset) { return args.target.viewAs<U8>(uint64_t(offset) * Bytes); }

[ForceInline]
uint locate(uint offsets[Indices + 2]) {
  var place = args.start + offsets[1];
  var inside = true;
  [ForceUnroll]
  for (int i = 0; i < Indices; i++) {
    let index = args.indices[i];
    let words = index.values.viewAs<I32>(uint64_t(offsets[i + 2]) * (4 * index.words));
    let low = words.load(0);
    let high = words.load(index.words - 1);
    let position = uint(low) + (low < 0 ? index.wrap : 0);
    inside = bool(uint(inside) & uint(position < index.size) & (uint(index.words == 1) | uint(high == low >> 31)));
    place += position * index.stride;
  }
  return inside ? place : Nowhere;
}

void add(Output<Sum> place, float value) { atomicAdd(place.viewAs<F32>(), 0, value); }
void add(Output<Sum> place, double value) { atomicAdd(place.viewAs<F64>(), 0, value); }
void add(Output<Sum> place, int value) { atomicAdd(place.viewAs<I32>(), 0, value); }

// Word by word. Each addition that wraps the low word sees it, so the carries add up in any order.
void add(Output<Sum> place, int64_t value) {
  let address = place.addressOf(0);
  let low = uint(value);
  let before = ((Atomic<uint>*)address).add(low);
  let high = uint(value >> 32) + (before + low < low ? 1u : 0u);
  if (high != 0) ((Atomic<uint>*)(address + 4)).add(high);
}

void keepExtreme(Output<Sum> place, float value) { atomicExtreme(place.viewAs<F32>(), 0, value, Action == Maximum); }
void keepExtreme(Output<Sum> place, double value) { atomicExtreme(place.viewAs<F64>(), 0, value, Action == Maximum); }
void keepExtreme(Output<Sum> place, int value) { atomicExtreme(place.viewAs<I32>(), 0, value, Action == Maximum); }
void keepExtreme(Output<Sum> place, int64_t value) { atomicExtreme(place.viewAs<I64>(), 0, value, Action == Maximum); }

// An element's copies are neighbours, so that lanes which meet in it use different banks.
groupshared Atomic<uint> copies[Action == AddInGroup ? given::SharedWords : 1];

// The bits of what changes no sum: for floats, minus zero.
uint nothing() { return uint(Sum.encode(asfloat(0x80000000))); }

// Shared memory has no portable atomic sum of floats. So a thread takes out what is there, puts in the total, and adds
// in the same way whatever that displaces.
void addToCopy(uint slot, uint bits) {
  let isFloat = nothing() != 0;
  if (!isFloat) copies[slot].add(bits);
  for (var carried = bits; isFloat && carried != nothing();) {
    carried = copies[slot].exchange(asuint(asfloat(copies[slot].exchange(nothing())) + asfloat(carried)));
  }
}

void addCopiesToTable(uint place) {
  var total = Sum.decode(nothing());
  let count = 1u << args.copyShift;
  for (uint i = 0; i < count; i++) total += Sum.decode(copies[place * count + (place + i & count - 1)].load());
  if (uint(total.toBits()) != nothing()) add(args.target.viewAs<Sum>().from(place), total);
}

// A block has `Unroll` points for each thread.
[ForceInline]
void visit(uint block, uint lane) {
  uint nears[Unroll];
  uint fars[Unroll];
  Pack<U8> packs[Unroll];
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    let offsets = args.points.offsets(min((block * Unroll + u) * GroupSize + lane, args.count - 1));
    nears[u] = offsets[0];
    fars[u] = locate(offsets);
  }
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    // A bad index gathers the output's own value, as the table may be empty.
    let source = Action != Gather ? sourceAt(nears[u]) : fars[u] != Nowhere ? sourceAt(fars[u]) : targetAt(nears[u]).asInput;
    packs[u] = Action == Locate ? Pack<U8>(uint4(fars[u])) : source.loadPack<Bytes>(0);
  }
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    if ((block * Unroll + u) * GroupSize + lane >= args.count) return;
    if (fars[u] == Nowhere) args.fault.raise();
    if (Action == Gather || Action == Locate) {
      targetAt(nears[u]).storePack<Bytes>(0, packs[u]);
    } else if (fars[u] != Nowhere) {
      let place = args.target.viewAs<Sum>().from(fars[u]);
      let value = Pack<Element>(packs[u].words).get(0);
      if (Action == Scatter) targetAt(fars[u]).storePack<Bytes>(0, packs[u]);
      if (Action == Add) add(place, value);
      if (Action == AddInGroup) {
        addToCopy(fars[u] << args.copyShift | lane & (1u << args.copyShift) - 1, uint(value.toBits()));
      }
      if (Action == Maximum || Action == Minimum) keepExtreme(place, value);
    }
  }
}

void kernel(uint group, uint lane) {
  if (Action != AddInGroup) return visit(group, lane);
  for (var slot = lane; slot < args.span << args.copyShift; slot += GroupSize) copies[slot].store(nothing());
  GroupMemoryBarrierWithGroupSync();
  for (uint round = 0; round < args.rounds; round++) visit(group * args.rounds + round, lane);
  GroupMemoryBarrierWithGroupSync();
  for (var place = lane; place < args.span; place += GroupSize) addCopiesToTable(place);
}
