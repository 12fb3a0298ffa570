// A matrix whose elements stay packed in memory. Mirrors csrc/ops/packed/weight.h. The host adds the file of its format.
import lib.memory;
#include "ops/packed/integers.slang"

typealias Format = given::Format;

// How a run's words hold its codes, and the level that each stands for.
interface ICodes {
  // The whole group calls it, before any other.
  static void prepare(uint lane) {}
  static float level(uint4 words, uint i);
  // The level less its bias.
  static float centered(uint4 words, uint i) { return level(words, i) - bias(); }
  // What every level is too large by.
  static float bias() { return 0; }
  // Whether it has `dot`: the sum of 16 centered levels times x.
  static bool areIntegers() { return false; }
  static int dot(uint4 words, IntegerRun x) { return 0; }
}

// Up to 16 neighbours in a row. Each is scale * (level - bias) + offset.
struct Codes {
  uint4 words;
  float scale;
  float offset;
}

interface IFormat {
  associatedtype Levels : ICodes;
  // Elements so far apart share their bytes or their scale, and a thread takes both. It is 16, 32 or 64, or one
  // pack if that is less.
  static const uint Partner;
  static bool hasOffsets() { return false; }
  // `Count` elements from column k + upper * Partner. Count divides k, whose bit for Partner is clear.
  static Codes load<let Count : uint>(Weight weight, uint row, uint k, uint upper);
}

struct Weight {
  Input<U8> codes;
  // Of formats that keep their scales apart, one for each 1 << groupShift elements. The last three are for scales that
  // are quantised in turn.
  Input<Untyped> scales;
  Input<U8> scaleCodes;
  Input<F32> scaleLevels;
  Input<F32> scaleOffset;
  uint rows;  // of one expert; those of all follow each other
  uint columns;
  uint pitch;  // in bytes
  uint groupShift;

  // `Count` divides k. With `Exact` each is rounded as the format defines it; otherwise it takes one operation less.
  [ForceInline]
  float[Count] unpack<let Count : uint, let Exact : bool>(uint row, uint k, uint upper) {
    let run = Format.load<Count>(this, row, k, upper);
    let shifted = fma(-Format.Levels.bias(), run.scale, run.offset);
    float values[Count];
    [ForceUnroll]
    for (uint i = 0; i < Count; i++) {
      let level = Format.Levels.level(run.words, i);
      values[i] = Exact ? run.scale * Format.Levels.centered(run.words, i) + run.offset : fma(level, run.scale, shifted);
    }
    return values;
  }

  [ForceInline]
  Pack<D> packAt<D : IDtype, let Exact : bool>(uint row, uint k) {
    let values = unpack<16 / D.size, Exact>(row, k & ~Format.Partner, k / Format.Partner % 2);
    var pack = Pack<D>();
    [ForceUnroll]
    for (uint i = 0; i < 16 / D.size; i++) pack.set(i, values[i]);
    return pack;
  }
}

uint byteOf(uint4 words, uint i) { return words[i / 4] >> (i % 4 * 8) & 0xff; }

// A byte each, of which `Zero` stands for 0. Placed in the mantissa of 1 << Bits, it needs no conversion, which is slow.
struct Bytes<let Bits : uint, let Zero : uint> : ICodes {
  static float level(uint4 words, uint i) { return asfloat((127 + Bits) << 23 | byteOf(words, i) << (23 - Bits)); }
  override static float bias() { return float((1u << Bits) + Zero); }
  override static bool areIntegers() { return true; }
  override static int dot(uint4 words, IntegerRun x) {
    return Bits == 8 ? x.dot(words ^ 0x80808080) : x.dot(words) - int(Zero) * x.total;
  }
  // Three of a word's bytes lie in a float's mantissa already.
  override static float centered(uint4 words, uint i) {
    let moves = i % 4 == 3 || (i % 4 == 2 && Bits == 8);
    let shift = (moves ? i % 4 - 2 : i % 4) * 8;
    let word = moves ? words[i / 4] >> 16 : words[i / 4];
    return asfloat((150 - shift) << 23 | word & ((1u << Bits) - 1) << shift) - float((1u << (23 - shift)) + Zero);
  }
}

// The 16 levels of a format whose steps are uneven. Lanes may read constants only one at a time.
groupshared float levelTable[16];

void fillTable(uint lane, float levels[16]) {
  var own = levels[0];
  [ForceUnroll]
  for (uint i = 1; i < 16; i++) own = lane == i ? levels[i] : own;
  if (lane < 16) levelTable[lane] = own;
  GroupMemoryBarrierWithGroupSync();
}
