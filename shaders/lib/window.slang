// Loads a pack from a row that it may lie partly or wholly outside.
module window;

__exported import lib.chunk;

// A row of `length` elements: input[start], input[start + stride], ...
public struct Row<D : IDtype> {
  public Input<D> input;
  public uint start;
  public uint stride;
  public uint length;

  public bool holds(int position) { return uint(position) < length; }
  public uint64_t bitsAt(int position) { return input.loadBits(start + position * stride); }

  // The elements at first, first + step, ..., with `fill` for those outside the row. `Dense`: they are adjacent.
  [ForceInline]
  public Pack<D> window<let Width : uint, let Dense : bool, let Aligned : bool>(int first, int step, uint64_t fill) {
    var pack = Pack<D>();
    if (Dense && length > 0 && first + int(Width) > 0 && first < int(length)) {
      pack = Aligned ? input.loadPack<Width>(start + first) : input.loadUnaligned<Width>(start + first);
    }
    if (Dense && first >= 0 && first + int(Width) <= int(length)) return pack;
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      let position = first + int(i) * (Dense ? 1 : step);
      if (Dense) {
        pack.setBits(i, select(holds(position), pack.bits(i), fill));
      } else {
        pack.setBits(i, holds(position) ? bitsAt(position) : fill);
      }
    }
    return pack;
  }
}
