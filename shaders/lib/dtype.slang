// PyTorch's dtypes: how each is stored, and the `Value` that kernels compute in.
module dtype;

// The six real types of Value, and the two of lib/complex.
public interface INumber {
  public static This of(float x);
  public static This of(double x);
  public static This of(int x);
  public static This of(uint x);
  public static This of(int64_t x);
  public static This of(uint64_t x);
  public static This ofParts<U : INumber>(U re, U im);
  public static This fromBits(uint64_t bits);
  public uint64_t toBits();
  // For a type of 16 bytes.
  public static This fromBits(uint64_t low, uint64_t high);
  public uint64_t highBits();
  public bool isNonzero();
  public U to<U : INumber>();
}

// By its bits: Mesa 22 compares the result of a plain conversion with a constant wrongly.
int64_t widen(int x) { return bit_cast<int64_t>(uint64_t(uint(x >> 31)) << 32 | uint(x)); }

#define NUMBER(T, Bits, FromInt)                                                         \
  public extension T : INumber {                                                      \
    public static T of(float x) { return T(x); }                                      \
    public static T of(double x) { return T(x); }                                     \
    public static T of(int x) { return FromInt(x); }                                  \
    public static T of(uint x) { return T(x); }                                       \
    public static T of(int64_t x) { return T(x); }                                    \
    public static T of(uint64_t x) { return T(x); }                                   \
    public static T ofParts<U : INumber>(U re, U im) { return re.to<T>(); }           \
    public static T fromBits(uint64_t bits) { return bit_cast<T>(Bits(bits)); }       \
    public static T fromBits(uint64_t low, uint64_t high) { return T(0); }            \
    public uint64_t highBits() { return 0; }                                          \
    public uint64_t toBits() { return bit_cast<Bits>(this); }                         \
    public bool isNonzero() { return !(this == T(0)); }                               \
    public U to<U : INumber>() { return U.of(this); }                                 \
  }
NUMBER(float, uint, float)
NUMBER(double, uint64_t, double)
NUMBER(int, uint, int)
NUMBER(uint, uint, uint)
NUMBER(int64_t, uint64_t, widen)
NUMBER(uint64_t, uint64_t, uint64_t)

public interface IDtype {
  associatedtype Value : INumber;
  public static const uint size;
  // From and to an element's bits, in the low `size` bytes. Encoding converts as the CPU's casts do. An element of
  // 16 bytes can only be loaded and stored by value.
  public static Value decode(uint64_t bits);
  public static uint64_t encode<U : INumber>(U x);
}

// `x` as it would be after a trip through a tensor of dtype D.
public D.Value roundTo<D : IDtype, U : INumber>(U x) {
  if (D.size == 16) return x.to<D.Value>();
  let bits = D.encode(x);
  // NVIDIA's compiler drops a plain trip through float16. Swapping one NaN for another on the way stops it.
  return D.decode(D is F16 && uint(bits) == 0x7fff ? 0x7e00 : bits);
}

// A number among a kernel's arguments.
public struct Scalar<D : IDtype> {
  public uint64_t bits[(D.size + 7) / 8];
  public property D.Value value {
    get { return D.size == 16 ? D.Value.fromBits(bits[0], bits[(D.size - 1) / 8]) : D.Value.fromBits(bits[0]); }
  }
}

// A dtype that is stored as its Value.
public struct Plain<T : INumber, let Size : uint> : IDtype {
  public typealias Value = T;
  public static const uint size = Size;
  public static T decode(uint64_t bits) { return T.fromBits(bits); }
  public static uint64_t encode<U : INumber>(U x) { return x.to<T>().toBits(); }
}

public struct Narrow<let Size : uint, let Signed : bool> : IDtype {
  public typealias Value = int;
  public static const uint size = Size;
  public static int decode(uint64_t bits) {
    let spare = 32 - 8 * Size;
    return Signed ? int(uint(bits) << spare) >> spare : int(uint(bits));
  }
  public static uint64_t encode<U : INumber>(U x) { return uint(x.to<int>()) & ((1u << (8 * Size)) - 1); }
}

public struct Bool : IDtype {
  public typealias Value = int;
  public static const uint size = 1;
  public static int decode(uint64_t bits) { return uint(bits) != 0 ? 1 : 0; }
  public static uint64_t encode<U : INumber>(U x) { return x.isNonzero() ? 1u : 0u; }
}

// The magnitude of a float, rounded to even in a format with a shorter mantissa and another bias. It may overflow that.
uint narrowed(uint bits, uint mantissa, uint bias) {
  let dropped = 23 - mantissa;
  // Adding a float whose last place is the smallest subnormal does the rounding.
  let carrier = (128 - bias + dropped) << 23;
  if (bits < (128 - bias) << 23) return asuint(asfloat(bits) + asfloat(carrier)) - carrier;
  return (bits - ((127 - bias) << 23) + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

public struct F16 : IDtype {
  public typealias Value = float;
  public static const uint size = 2;
#if FLOAT16
  public static float decode(uint64_t bits) { return f16tof32(uint(bits)); }
  public static uint64_t encode<U : INumber>(U x) { return f32tof16(x.to<float>()); }
#else
  // By their bits: packHalf2x16 may round towards zero, and both it and its inverse may flush subnormals.
  public static float decode(uint64_t bits) {
    let magnitude = uint(bits) & 0x7fff;
    let normal = (magnitude << 13) + ((magnitude < 0x7c00 ? 127u - 15 : 255u - 31) << 23);
    return asfloat((magnitude < 0x400 ? asuint(float(magnitude) * 5.9604645e-8) : normal) | (uint(bits) & 0x8000) << 16);
  }

  public static uint64_t encode<U : INumber>(U x) {
    let bits = asuint(x.to<float>()) & 0x7fffffff;
    let magnitude = bits > 0x7f800000 ? 0x7e00 : min(narrowed(bits, 10, 15), 0x7c00);
    return magnitude | (asuint(x.to<float>()) >> 16 & 0x8000);
  }
#endif
}

public struct BF16 : IDtype {
  public typealias Value = float;
  public static const uint size = 2;
  public static float decode(uint64_t bits) { return asfloat(uint(bits) << 16); }
  public static uint64_t encode<U : INumber>(U x) {
    let bits = asuint(x.to<float>());
    return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0u : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
}

// An 8-bit float. `Largest` is its largest finite magnitude, `Overflow` what greater ones become. A `Nan` of
// 0x80 means that there is no negative zero.
public struct Float8<let Mantissa : uint, let Bias : uint, let Largest : uint, let Overflow : uint, let Nan : uint>
    : IDtype {
  public typealias Value = float;
  public static const uint size = 1;

  public static float decode(uint64_t bits) {
    let magnitude = uint(bits) & 0x7f;
    let infinite = magnitude > Largest && magnitude == Overflow && Overflow != Nan;
    if (uint(bits) == Nan || (magnitude > Largest && !infinite)) return asfloat(0x7fc00000);
    var value = asfloat((magnitude << (23 - Mantissa)) + ((127 - Bias) << 23));
    if (magnitude < 1u << Mantissa) value = float(magnitude) * asfloat((128 - Bias - Mantissa) << 23);
    return asfloat((infinite ? 0x7f800000u : asuint(value)) | (uint(bits) & 0x80) << 24);
  }

  public static uint64_t encode<U : INumber>(U x) {
    let bits = asuint(x.to<float>()) & 0x7fffffff;
    let sign = asuint(x.to<float>()) >> 24 & 0x80;
    if (bits > 0x7f800000) return Nan | sign;
    let magnitude = narrowed(bits, Mantissa, Bias);
    if (magnitude > Largest) return Overflow | sign;
    return magnitude == 0 && Nan == 0x80 ? 0u : magnitude | sign;
  }
}

public typealias F32 = Plain<float, 4>;
public typealias F64 = Plain<double, 8>;
public typealias I8 = Narrow<1, true>;
public typealias I16 = Narrow<2, true>;
public typealias I32 = Plain<int, 4>;
public typealias I64 = Plain<int64_t, 8>;
public typealias U8 = Narrow<1, false>;
public typealias U16 = Narrow<2, false>;
public typealias U32 = Plain<uint, 4>;
public typealias U64 = Plain<uint64_t, 8>;
public typealias F8E4M3 = Float8<3, 7, 0x7e, 0x7f, 0x7f>;
public typealias F8E4M3Saturating = Float8<3, 7, 0x7e, 0x7e, 0x7f>;
public typealias F8E5M2 = Float8<2, 15, 0x7b, 0x7c, 0x7f>;
public typealias F8E4M3UZ = Float8<3, 8, 0x7f, 0x80, 0x80>;
public typealias F8E5M2UZ = Float8<2, 16, 0x7f, 0x80, 0x80>;
