// From a flat index to offsets. Indices are below 2^31.
module index;

// Divides with a multiplication. Launch::divisor makes one.
public struct Divisor {
  public uint value;
  uint multiplier;
  uint shift;

  public uint quotient(uint n) { return (uint(uint64_t(n) * multiplier >> 32) + n) >> shift; }

  // Returns the remainder, and leaves the quotient in `n`.
  public uint split(inout uint n) {
    let whole = quotient(n);
    let remainder = n - whole * value;
    n = whole;
    return remainder;
  }
}

public struct Dim<let Operands : int> {
  public Divisor size;
  public uint strides[Operands];
}

// The host's Layout: dimensions innermost first, and each operand's strides in elements.
public struct Indexer<let Rank : int, let Operands : int> {
  public Dim<Operands> dims[Rank];

  [ForceInline]
  public uint[Operands] offsets(uint index) {
    uint result[Operands] = {};
    var rest = index;
    [ForceUnroll]
    for (int d = 0; d < Rank; d++) {
      let position = d + 1 < Rank ? dims[d].size.split(rest) : rest;
      [ForceUnroll]
      for (int i = 0; i < Operands; i++) result[i] += position * dims[d].strides[i];
    }
    return result;
  }
}
