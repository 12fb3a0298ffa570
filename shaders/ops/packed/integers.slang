// Sixteen floats as integers of 15 bits, for the instruction that multiplies four pairs of bytes. Each is
// scale * (256 high + low), to within 2^-14 of the largest: an eighth of what float16 may round that one by.
struct IntegerRun {
  uint4 high;
  uint4 low;
  int total;
  float scale;  // a power of two, or NaN if a value is not finite

  [ForceInline]
  __init(float values[16]) {
    uint largest = 0;
    [ForceUnroll]
    for (uint i = 0; i < 16; i++) largest = max(largest, asuint(values[i]) << 1);
    let exponent = max(largest >> 24, 14u);
    scale = asfloat(exponent == 255 ? 0x7fc00000 : (exponent - 13) << 23);
    let inverse = asfloat((267 - exponent) << 23);
    [ForceUnroll]
    for (uint w = 0; w < 4; w++) {
      // Added to 1.5 * 2^23, a number is rounded into the last bits. 128 more carries where the low byte is negative.
      let four = float4(values[4 * w], values[4 * w + 1], values[4 * w + 2], values[4 * w + 3]);
      let bits = asuint(fma(four, float4(inverse), float4(12582912.0 + 128)));
      let pairs = bits.xy & 0xffff | bits.zw << 16;
      low[w] = (pairs.x & 0x00ff00ff | pairs.y << 8 & 0xff00ff00) ^ 0x80808080;
      high[w] = pairs.x >> 8 & 0x00ff00ff | pairs.y & 0xff00ff00;
    }
    total = 0;
    total = dot(uint4(0x01010101));
  }

  // With sixteen signed bytes.
  [ForceInline]
  int dot(uint4 bytes) {
    int sum = 0;
    [ForceUnroll]
    for (uint w = 0; w < 4; w++) sum = dot4add_i8packed(bytes[w], high[w], sum);
    sum *= 256;
    [ForceUnroll]
    for (uint w = 0; w < 4; w++) sum = dot4add_i8packed(bytes[w], low[w], sum);
    return sum;
  }
}
