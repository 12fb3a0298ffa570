// Philox 4x32-10 (Salmon et al., 2011): 128 random bits as a pure function of a seed and a counter.
module philox;

// `offset` is one launch's own, so that a kernel may use any counters that it likes.
public struct Philox {
  public uint64_t seed;
  public uint64_t offset;

  public uint4 block(uint low, uint high = 0) {
    var key = uint2(uint(seed), uint(seed >> 32));
    var words = uint4(low, high, uint(offset), uint(offset >> 32));
    [ForceUnroll]
    for (int round = 0; round < 10; round++) {
      let first = uint64_t(words.x) * 0xd2511f53u;
      let second = uint64_t(words.z) * 0xcd9e8d57u;
      words = uint4(uint(second >> 32) ^ words.y ^ key.x, uint(second), uint(first >> 32) ^ words.w ^ key.y, uint(first));
      key += uint2(0x9e3779b9u, 0xbb67ae85u);
    }
    return words;
  }
}

// The host's Philox: a launch's own state, or in a graph, its distance from a state that each replay sets.
public struct PhiloxSource {
  Philox state;
  uint64_t origin;

  public uint4 block(uint low, uint high = 0) {
    var philox = state;
    if (origin != 0) {
      let start = *(Philox*)origin;
      philox.seed = start.seed;
      philox.offset += start.offset;
    }
    return philox.block(low, high);
  }
}

// Evenly spaced in [0, 1).
public float unitInterval(uint bits) { return float(bits >> 8) * (1.0 / 16777216.0); }

// In (0, 1), and finer near 0: for logarithms and small probabilities.
public float openUnitInterval(uint bits) { return min((float(bits) + 0.5) * (1.0 / 4294967296.0), asfloat(0x3f7fffff)); }
