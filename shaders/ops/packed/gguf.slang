// GGUF's blocks, as they lie in the file. Each comment lists a block's fields, with their bytes.

// A block of `Size` bytes that holds `Length` elements. It is as aligned as its size.
struct Block<let Length : uint, let Size : uint> {
  Input<U8> start;
  uint e;  // the element's place in it

  __init(Weight weight, uint row, uint k) {
    start = weight.codes.from(row * weight.pitch + k / Length * Size);
    e = k % Length;
  }

  // `at` is aligned to the block's size or to Count, whichever is less.
  [ForceInline]
  uint4 bytes<let Count : uint>(uint at) {
    if (Size % Count == 0) return start.loadPack<Count>(at).words;
    if (Size % 4 != 0) return start.loadUnaligned<Count>(at).words;
    var words = uint4(0);
    [ForceUnroll]
    for (uint i = 0; i < Count / 4; i++) words[i] = start.loadPack<4>(at + 4 * i).words.x;
    return words;
  }

  uint byte(uint at) { return uint(start.loadBits(at)); }
  float scale(uint at) { return F16.decode(start.loadPack<2>(at).words.x); }
}

// From each byte, `bits` bits.
uint4 field(uint4 words, uint shift, uint bits) { return words >> shift & ((1u << bits) - 1) * 0x01010101; }
// Sixteen bits, as the fifth of as many bytes.
uint4 fifthBits(uint bits) { return ((bits >> uint4(0, 4, 8, 12) & 15) * 0x00204081 & 0x01010101) << 4; }

// scale 2, nibbles 16
struct Q4_0 : IFormat {
  typealias Levels = Bytes<4, 8>;
  static const uint Partner = 16;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<32, 18>(weight, row, k);
    return { field(b.bytes<Count>(2 + b.e), 4 * upper, 4), b.scale(0), 0 };
  }
}

// scale 2, offset 2, nibbles 16
struct Q4_1 : IFormat {
  typealias Levels = Bytes<4, 0>;
  static const uint Partner = 16;
  override static bool hasOffsets() { return true; }
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<32, 20>(weight, row, k);
    return { field(b.bytes<Count>(4 + b.e), 4 * upper, 4), b.scale(0), b.scale(2) };
  }
}

// scale 2, fifth bits 4, nibbles 16
struct Q5_0 : IFormat {
  typealias Levels = Bytes<5, 16>;
  static const uint Partner = 16;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<32, 22>(weight, row, k);
    let high = fifthBits(b.start.loadPack<2>(2 + 2 * upper).words.x >> b.e);
    return { field(b.bytes<Count>(6 + b.e), 4 * upper, 4) | high, b.scale(0), 0 };
  }
}

// scale 2, offset 2, fifth bits 4, nibbles 16
struct Q5_1 : IFormat {
  typealias Levels = Bytes<5, 0>;
  static const uint Partner = 16;
  override static bool hasOffsets() { return true; }
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<32, 24>(weight, row, k);
    let high = fifthBits(b.bytes<4>(4).x >> (16 * upper + b.e));
    return { field(b.bytes<Count>(8 + b.e), 4 * upper, 4) | high, b.scale(0), b.scale(2) };
  }
}

// scale 2, signed bytes 32
struct Q8_0 : IFormat {
  typealias Levels = Bytes<8, 128>;
  static const uint Partner = 16;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<32, 34>(weight, row, k);
    return { b.bytes<Count>(2 + b.e + 16 * upper) ^ 0x80808080, b.scale(0), 0 };
  }
}

// factors of the scale and the offset 16, pairs of bits 64, scale 2, negated offset 2
struct Q2_K : IFormat {
  typealias Levels = Bytes<2, 0>;
  static const uint Partner = 32;
  override static bool hasOffsets() { return true; }
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<256, 84>(weight, row, k);
    let factors = b.byte(b.e / 16 + 2 * upper);
    let words = field(b.bytes<Count>(16 + b.e / 128 * 32 + b.e % 32), 2 * (b.e / 32 % 4 + upper), 2);
    return { words, b.scale(80) * float(factors & 15), -b.scale(82) * float(factors >> 4) };
  }
}

// third bits 32, pairs of bits 64, low nibbles of the factors 8, their high pairs 4, scale 2
struct Q3_K : IFormat {
  typealias Levels = Bytes<3, 4>;
  static const uint Partner = 32;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<256, 110>(weight, row, k);
    let low = field(b.bytes<Count>(32 + b.e / 128 * 32 + b.e % 32), 2 * (b.e / 32 % 4 + upper), 2);
    let high = field(b.bytes<Count>(b.e % 32), b.e / 32 + upper, 1);
    let s = b.e / 16 + 2 * upper;
    let factor = b.byte(96 + s % 8) >> (s / 8 * 4) & 15 | (b.byte(104 + s % 4) >> (s / 4 * 2) & 3) << 4;
    return { low | high << 2, b.scale(108) * (float(factor) - 32), 0 };
  }
}

// `head` is a scale 2, a negated offset 2, and their factors of 6 bits for each 32 elements 12.
Codes withFactors(uint4 words, uint4 head, uint part) {
  let own = head.yzw >> (part % 4 * 8) & 0xff;
  let factors = part < 4 ? own.xy & 63 : uint2(own.z & 15, own.z >> 4) | own.xy >> 2 & 48;
  return { words, F16.decode(head.x & 0xffff) * float(factors.x), -F16.decode(head.x >> 16) * float(factors.y) };
}

// head 16, nibbles 128
struct Q4_K : IFormat {
  typealias Levels = Bytes<4, 0>;
  static const uint Partner = 32;
  override static bool hasOffsets() { return true; }
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<256, 144>(weight, row, k);
    let words = field(b.bytes<Count>(16 + b.e / 64 * 32 + b.e % 32), 4 * upper, 4);
    return withFactors(words, b.bytes<16>(0), b.e / 32 + upper);
  }
}

// head 16, fifth bits 32, nibbles 128
struct Q5_K : IFormat {
  typealias Levels = Bytes<5, 0>;
  static const uint Partner = 32;
  override static bool hasOffsets() { return true; }
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<256, 176>(weight, row, k);
    let low = field(b.bytes<Count>(48 + b.e / 64 * 32 + b.e % 32), 4 * upper, 4);
    let high = field(b.bytes<Count>(16 + b.e % 32), b.e / 32 + upper, 1);
    return withFactors(low | high << 4, b.bytes<16>(0), b.e / 32 + upper);
  }
}

// nibbles 128, high pairs of bits 64, signed factors 16, scale 2
struct Q6_K : IFormat {
  typealias Levels = Bytes<6, 32>;
  static const uint Partner = 64;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<256, 210>(weight, row, k);
    let low = field(b.bytes<Count>(b.e / 128 * 64 + b.e % 64), 4 * upper, 4);
    let high = field(b.bytes<Count>(128 + b.e / 128 * 32 + b.e % 32), 2 * (b.e / 32 % 2) + 4 * upper, 2);
    return { low | high << 4, b.scale(208) * float(I8.decode(b.byte(192 + b.e / 16 + 4 * upper))), 0 };
  }
}

struct UnevenBytes<let Floats : bool> : ICodes {
  override static void prepare(uint lane) {
    if (Floats) {
      fillTable(lane, { 0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12 });
    } else {
      fillTable(lane, { -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113 });
    }
  }
  static float level(uint4 words, uint i) { return levelTable[byteOf(words, i)]; }
}

// scale 2, nibbles 16
struct IQ4_NL : IFormat {
  typealias Levels = UnevenBytes<false>;
  static const uint Partner = 16;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    return Q4_0.load<Count>(weight, row, k, upper);
  }
}

// scale 2, high pairs of the factors 2, their low nibbles 4, nibbles 128
struct IQ4_XS : IFormat {
  typealias Levels = UnevenBytes<false>;
  static const uint Partner = 16;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<256, 136>(weight, row, k);
    let head = b.bytes<8>(0);
    let part = b.e / 32;
    let factor = head.y >> (4 * part) & 15 | (head.x >> (16 + 2 * part) & 3) << 4;
    let words = field(b.bytes<Count>(8 + part * 16 + b.e % 16), 4 * upper, 4);
    return { words, F16.decode(head.x & 0xffff) * (float(factor) - 32), 0 };
  }
}

// exponent 1, nibbles 16. Its levels are doubled, so its scale is halved.
struct MXFP4 : IFormat {
  typealias Levels = UnevenBytes<true>;
  static const uint Partner = 16;
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper) {
    let b = Block<32, 17>(weight, row, k);
    let exponent = b.byte(0);
    let scale = asfloat(exponent < 2 ? 0x00200000u << exponent : (exponent - 1) << 23);
    return { field(b.bytes<Count>(1 + b.e), 4 * upper, 4), scale, 0 };
  }
}
