// Aligned runs of elements as numbers. A run may be longer than one pack.
module values;

__exported import lib.memory;

[ForceInline]
public T[Count] loadValues<T : INumber, let Count : uint, D : IDtype>(Input<D> memory, uint index) {
  static const uint PerPack = Count * D.size > 16 ? 16 / D.size : Count;
  T values[Count];
  var pack = Pack<D>();
  [ForceUnroll]
  for (uint i = 0; i < Count; i++) {
    if (i % PerPack == 0) pack = memory.loadPack<PerPack>(index + i);
    values[i] = pack.get(i % PerPack).to<T>();
  }
  return values;
}

// For an optional tensor, whose elements are all `absent` if it is null.
[ForceInline]
public T[Count] loadValuesOr<T : INumber, let Count : uint, D : IDtype>(Input<D> memory, uint index, T absent) {
  T values[Count];
  [ForceUnroll]
  for (uint i = 0; i < Count; i++) values[i] = absent;
  if (!memory.isNull) values = loadValues<T, Count, D>(memory, index);
  return values;
}

[ForceInline]
public void storeValues<D : IDtype, T : INumber, let Count : uint>(Output<D> memory, uint index, T values[Count]) {
  static const uint PerPack = Count * D.size > 16 ? 16 / D.size : Count;
  var pack = Pack<D>();
  [ForceUnroll]
  for (uint i = 0; i < Count; i++) {
    pack.set(i % PerPack, values[i]);
    if (i % PerPack == PerPack - 1) memory.storePack<PerPack>(index + i + 1 - PerPack, pack);
  }
}

// At most one pack.
[ForceInline]
public Pack<D> packOf<D : IDtype, T : INumber, let Count : uint>(T values[Count]) {
  var pack = Pack<D>();
  [ForceUnroll]
  for (uint i = 0; i < Count; i++) pack.set(i, values[i]);
  return pack;
}
