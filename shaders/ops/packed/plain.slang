// The formats whose scales, if they have any, are tensors of their own.

struct Elements<D : IDtype> : ICodes {
  static float level(uint4 words, uint i) { return Pack<D>(words).get(i).to<float>(); }
}

// Unquantised, or 8-bit floats. Count elements must fit a pack.
struct Dense<D : IDtype> : IFormat {
  typealias Levels = Elements<D>;
  static const uint Partner = 16 / D.size;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    return { weight.codes.from(row * weight.pitch).viewAs<D>().loadPack<Count>(k + Partner * upper).words, 1, 0 };
  }
}

struct Int8 : IFormat {
  typealias Levels = Bytes<8, 128>;
  static const uint Partner = 16;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    return { weight.codes.loadPack<Count>(row * weight.pitch + k + 16 * upper).words ^ 0x80808080, 1, 0 };
  }
}

// Word w has the pairs of elements from 2w + 8j, in its nibbles j and j + 4.
struct TileNibbles : ICodes {
  static float level(uint4 words, uint i) {
    return asfloat(0x41800000 | (words[i % 8 / 2] >> (i % 2 * 16 + i / 8 * 4) & 15) << 19);
  }
  override static float bias() { return 16 + 8; }
}

// CUDA's layout for _weight_int4pack_mm: [row / 8][k / (32 Depth)][row % 8][word][k / 32 % Depth]. The scales are
// [group][row][scale, offset], of the dtype D.
struct Int4Tiles<D : IDtype, let Depth : uint> : IFormat {
  typealias Levels = TileNibbles;
  static const uint Partner = 16;
  override static bool hasOffsets() { return true; }
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let tile = weight.codes.from(row / 8 * 8 * weight.pitch).viewAs<U32>().from(k / (32 * Depth) * 32 * Depth);
    let first = (row % 8 * 4 + k % 8 / 2) * Depth + k / 32 % Depth;
    var words = uint4(0);
    [ForceUnroll]
    for (uint w = 0; w < (Count < 8 ? 2 : 4); w++) words[w] = tile.load(first + w * Depth);
    let pair = weight.scales.viewAs<D>().loadPack<2>(2 * ((k >> weight.groupShift) * weight.rows + row));
    return { words >> (k % 16 / 8 * 4 + 8 * upper), pair.get(0).to<float>(), pair.get(1).to<float>() };
  }
}

// Two to a byte, the first in its high nibble.
struct UnevenNibbles<let Normal : bool> : ICodes {
  override static void prepare(uint lane) {
    if (Normal) {
      fillTable(lane, { -1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453, -0.28444138169288635,
                        -0.18477343022823334, -0.09105003625154495, 0.0, 0.07958029955625534, 0.16093020141124725,
                        0.24611230194568634, 0.33791524171829224, 0.44070982933044434, 0.5626170039176941,
                        0.7229568362236023, 1.0 });
    } else {
      fillTable(lane, { 0, 0.005208333333, 0.6666666667, 1, 0.3333333333, 0.5, 0.1666666667, 0.25,
                        0, -0.005208333333, -0.6666666667, -1, -0.3333333333, -0.5, -0.1666666667, -0.25 });
    }
  }
  static float level(uint4 words, uint i) { return levelTable[words[i / 8] >> (4 * (i % 8 ^ 1)) & 15]; }
}

// bitsandbytes' NF4, or else its FP4. Groups run on from one row to the next.
struct FourBit<let Normal : bool, let Nested : bool> : IFormat {
  typealias Levels = UnevenNibbles<Normal>;
  static const uint Partner = 16;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let element = row * weight.columns + k;
    let group = element >> weight.groupShift;
    var scale = weight.scales.viewAs<F32>().load(Nested ? group / 256 : group);
    if (Nested) scale = weight.scaleLevels.load(uint(weight.scaleCodes.load(group))) * scale + weight.scaleOffset.load(0);
    return { weight.codes.loadPack<Count / 2>(element / 2 + 8 * upper).words, scale, 0 };
  }
}
