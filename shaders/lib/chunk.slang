// Cuts rows of any length and alignment into chunks that a thread writes with one aligned store.
module chunk;

__exported import lib.index;
__exported import lib.memory;

// The host's Chunking.
public struct Chunking<let Width : uint, let Aligned : bool> {
  public uint count;
  public uint columns;
  public Divisor perRow;

  // The first column of the chunk at `position` in the row that starts at output[start]. Unless rows are
  // aligned, a row's first chunk starts before column 0.
  public int column<D : IDtype>(uint position, Output<D> output, uint start) {
    return int(position * Width) - (Aligned ? 0 : int(output.misalignment(start, Width)));
  }

  public Pack<D> load<D : IDtype>(Input<D> input, uint index) {
    return Aligned ? input.loadPack<Width>(index) : input.loadUnaligned<Width>(index);
  }

  public bool holds(int column) { return uint(column) < columns; }

  // Stores the elements that lie within the row.
  public void store<D : IDtype>(Output<D> output, uint start, int column, Pack<D> pack) {
    if (Width == 1 || (column >= 0 && column + int(Width) <= int(columns))) {
      output.storePack<Width>(start + column, pack);
      return;
    }
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      if (holds(column + int(i))) output.storeBits(start + column + i, pack.bits(i));
    }
  }
}
