// What kernels from compile_shader and torch.compile are written with. The host adds their source.
import lib.limits;
import lib.math;
import lib.memory;

static const bool Aligned = given::Aligned;  // every tensor starts on a multiple of 16 bytes

// The public types of compile_shader, whose sources lie within this namespace. Each is a contiguous tensor. An index
// out of range touches no memory, and raises on the host.
namespace checked {

bool _holds(uint index, uint count) {
  if (index >= count) args.fault.raise();
  return index < count;
}

struct Input<D : IDtype> {
  Memory<D, false> _memory;
  uint64_t _count;

  property uint count { get { return uint(_count); } }

  __subscript(uint index) -> D.Value {
    get { return _holds(index, count) ? _memory.load(index) : D.Value.of(0); }
  }
}

struct Output<D : IDtype> {
  Memory<D, true> _memory;
  uint64_t _count;

  property uint count { get { return uint(_count); } }

  __subscript(uint index) -> D.Value {
    get { return _holds(index, count) ? _memory.load(index) : D.Value.of(0); }
    [nonmutating]
    set {
      if (_holds(index, count)) _memory.store(index, newValue);
    }
  }
}

}

namespace fused {

// `index` is a multiple of Count.
[ForceInline]
Pack<D> load<let Count : uint, D : IDtype, let Writable : bool>(Memory<D, Writable> memory, uint index) {
  return Aligned ? memory.loadPack<Count>(index) : memory.loadUnaligned<Count>(index);
}

[ForceInline]
void store<let Count : uint, D : IDtype>(Output<D> memory, uint index, Pack<D> pack) {
  if (Aligned) {
    memory.storePack<Count>(index, pack);
  } else {
    [ForceUnroll]
    for (uint i = 0; i < Count; i++) memory.storeBits(index + i, pack.bits(i));
  }
}

groupshared uint posted[GroupSize];

uint exchangeWord(uint word, uint lane, uint distance) {
  if (distance < SUBGROUP_SIZE) return WaveReadLaneAt(word, lane % SUBGROUP_SIZE ^ distance);
  posted[lane] = word;
  GroupMemoryBarrierWithGroupSync();
  let other = posted[lane ^ distance];
  GroupMemoryBarrierWithGroupSync();
  return other;
}

// The value of lane `lane ^ distance`. The whole group must call it, with the same power of two.
T exchange<T : INumber>(T value, uint lane, uint distance) {
  var bits = uint64_t(exchangeWord(uint(value.toBits()), lane, distance));
  if (sizeof(T) == 8) bits |= uint64_t(exchangeWord(uint(value.toBits() >> 32), lane, distance)) << 32;
  return T.fromBits(bits);
}

}
