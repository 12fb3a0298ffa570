// Loads and stores, of elements and of packs of up to 16 bytes.
module memory;

__exported import lib.dtype;

// Consecutive elements, as bits. Index it with constants only, so that it stays in registers.
public struct Pack<D : IDtype> {
  public static const uint capacity = 16 / D.size;
  public uint4 words = uint4(0);

  [ForceInline]
  public uint64_t bits(uint i) {
    if (D.size == 8) return uint64_t(words[2 * i + 1]) << 32 | words[2 * i];
    return words[i * D.size / 4] >> (i * D.size % 4 * 8) & mask();
  }

  [ForceInline]
  [mutating]
  public void setBits(uint i, uint64_t bits) {
    if (D.size == 8) {
      words[2 * i] = uint(bits);
      words[2 * i + 1] = uint(bits >> 32);
    } else {
      let shift = i * D.size % 4 * 8;
      words[i * D.size / 4] = words[i * D.size / 4] & ~(mask() << shift) | uint(bits) << shift;
    }
  }

  [ForceInline]
  public D.Value get(uint i) {
    if (D.size < 16) return D.decode(bits(i));
    return D.Value.fromBits(uint64_t(words.y) << 32 | words.x, uint64_t(words.w) << 32 | words.z);
  }

  [ForceInline]
  [mutating]
  public void set<U : INumber>(uint i, U value) {
    let low = D.encode(value);
    if (D.size < 16) return setBits(i, low);
    let high = value.to<D.Value>().highBits();
    words = uint4(uint(low), uint(low >> 32), uint(high), uint(high >> 32));
  }

  [ForceInline]
  static uint mask() { return D.size == 1 ? 0xffu : D.size == 2 ? 0xffffu : 0xffffffffu; }
}

// A pointer to elements: an Input or an Output. An index that has wrapped below zero counts backwards.
public struct Memory<D : IDtype, let Writable : bool> {
  uint64_t address;

  // Not public, so that no kernel can make an Output of an Input.
  __init(uint64_t address) { this.address = address; }

  public property bool isNull { get { return address == 0; } }

  uint64_t locate(uint index) { return address + uint64_t(int64_t(int(index)) * int(D.size)); }
  public Memory<D, Writable> from(uint index) { return { locate(index) }; }
  public Memory<E, Writable> viewAs<E : IDtype>(uint64_t byteOffset = 0) { return { address + byteOffset }; }

  public D.Value load(uint index) { return loadPack<1>(index).get(0); }

  // For a tensor that may be absent. Mesa 26's software driver makes a load that is the same for all lanes even in a
  // branch that none takes, so the index gets a term that seems to differ between lanes, and is zero where it counts.
  public D.Value loadOr(uint index, D.Value absent) {
    return isNull ? absent : load(index + (address == 1 ? WaveGetLaneIndex() : 0));
  }

  public uint64_t loadBits(uint index) { return loadPack<1>(index).bits(0); }

  // How many elements `index` lies past a place where a pack of `count` is aligned.
  public uint misalignment(uint index, uint count) { return (uint(address) / D.size + index) % count; }

  // `Count` is a power of two, and the place must be aligned to the pack's size.
  public Pack<D> loadPack<let Count : uint>(uint index) {
    let at = locate(index);
    let bytes = Count * D.size;
    if (bytes == 1) return Pack<D>(uint4(*(uint8_t*)at, 0, 0, 0));
    if (bytes == 2) return Pack<D>(uint4(*(uint16_t*)at, 0, 0, 0));
    if (bytes == 4) return Pack<D>(uint4(*(uint*)at, 0, 0, 0));
    if (bytes == 8) return Pack<D>(uint4(loadAligned<8>((uint2*)at), 0, 0));
    return Pack<D>(loadAligned<16>((uint4*)at));
  }

  // From any place, as whole words that are then shifted. A pack may stick out of its tensor: the allocator
  // leaves a margin.
  public Pack<D> loadUnaligned<let Count : uint>(uint index) {
    if (Count == 1) return loadPack<1>(index);
    let at = locate(index);
    let words = (uint*)(at - uint(at) % 4);  // a 64-bit mask crashes Mesa's software driver at 16 lanes
    let shift = uint(at) % 4 * 8;
    var pack = Pack<D>();
    var low = words[0];
    [ForceUnroll]
    for (uint i = 0; i < (Count * D.size + 3) / 4; i++) {
      let high = D.size < 4 || 4 * (i + 1) < Count * D.size ? words[i + 1] : 0u;
      pack.words[i] = D.size < 4 ? uint((uint64_t(high) << 32 | low) >> shift) : low;
      low = high;
    }
    return pack;
  }
}

// Only an Output can be stored to. The host passes one with `write`, which is what orders later kernels after this one.
public extension<D : IDtype> Memory<D, true> {
  public property Memory<D, false> asInput { get { return { address }; } }
  // For atomics.
  public uint64_t addressOf(uint index) { return locate(index); }

  public void store<U : INumber>(uint index, U value) {
    if (D.size < 16) return storeBits(index, D.encode(value));
    var pack = Pack<D>();
    pack.set(0, value);
    storePack<1>(index, pack);
  }

  public void storeBits(uint index, uint64_t bits) {
    storePack<1>(index, Pack<D>(uint4(uint(bits), uint(bits >> 32), 0, 0)));
  }

  public void storePack<let Count : uint>(uint index, Pack<D> pack) {
    let at = locate(index);
    let bytes = Count * D.size;
    if (bytes == 1) *(uint8_t*)at = uint8_t(pack.words.x);
    if (bytes == 2) *(uint16_t*)at = uint16_t(pack.words.x);
    if (bytes == 4) *(uint*)at = pack.words.x;
    if (bytes == 8) storeAligned<8>((uint2*)at, pack.words.xy);
    if (bytes == 16) storeAligned<16>((uint4*)at, pack.words);
  }
}

public typealias Input<D : IDtype> = Memory<D, false>;
public typealias Output<D : IDtype> = Memory<D, true>;

// The dtype of a tensor whose real one the kernel learns in another way. Use it through `viewAs`.
public struct Untyped : IDtype {
  public typealias Value = uint;
  public static const uint size = 1;
  public static uint decode(uint64_t bits) { return uint(bits); }
  public static uint64_t encode<U : INumber>(U x) { return x.to<uint>(); }
}

// Reports an error, which the host raises at its next synchronisation.
public struct Fault {
  public uint64_t flag;
  public void raise() { *(uint*)flag = 1; }
}
