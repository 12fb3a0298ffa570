// Fragments of 8 x 8 floats, which Apple's GPUs multiply. A fragment is a float2: each of a subgroup's 32 lanes has two
// neighbouring elements of one row. Apple doesn't specify which; MLX's products and attention rely on the same places.
//
// Factors wait in shared memory in their own dtype, and are widened as they are loaded. The including tier defines
// SharedWords.
groupshared uint sharedWords[SharedWords];

uint fragmentRow(uint lane) { return lane / 16 % 2 * 4 + lane / 2 % 4; }
uint fragmentColumn(uint lane) { return lane / 8 % 2 * 4 + lane % 2 * 2; }

// The lanes that share a row differ in these bits.
static const uint RowLaneBits[2] = { 1, 8 };

void storeWords(uint at, uint4 words) {
  [ForceUnroll]
  for (uint i = 0; i < 4; i++) sharedWords[at + i] = words[i];
}

// The fragment whose rows, or else columns, start at word `at` and lie `pitch` words apart.
float2 loadFragment<D : IDtype, let ByRows : bool>(uint at, uint pitch, uint lane) {
  let minor = ByRows ? fragmentColumn(lane) : fragmentRow(lane);
  let first = at + (ByRows ? fragmentRow(lane) : fragmentColumn(lane)) * pitch + minor * D.size / 4;
  var words = uint2(sharedWords[first], sharedWords[first + (ByRows ? D.size / 4 : pitch)]);
  if (D.size == 2) words = words >> (ByRows ? uint2(0, 16) : uint2(minor % 2 * 16)) & 0xffff;
  return float2(D.decode(words.x).to<float>(), D.decode(words.y).to<float>());
}

// a b + c. The whole subgroup calls it.
float2 multiplyFragments(float2 a, float2 b, float2 c) {
  __target_switch {
  case metal:
    // Slang's own matrices give no access to their elements on Metal.
    __requirePrelude(R"(
#include <metal_stdlib>
#include <metal_simdgroup_matrix>
inline float2 multiply_fragments(float2 a, float2 b, float2 c) {
  metal::simdgroup_matrix<float, 8, 8> left, right, before, after;
  reinterpret_cast<thread float2&>(left.thread_elements()) = a;
  reinterpret_cast<thread float2&>(right.thread_elements()) = b;
  reinterpret_cast<thread float2&>(before.thread_elements()) = c;
  metal::simdgroup_multiply_accumulate(after, left, right, before);
  return reinterpret_cast<thread float2&>(after.thread_elements());
}
)");
    __intrinsic_asm "multiply_fragments($0, $1, $2)";
  default:
    return emulatedProduct(a, b, c);
  }
}

// For tests: with it, other GPUs run these tiers too, and their threads can race.
float2 emulatedProduct(float2 a, float2 b, float2 c) {
  let ownColumn = WaveGetLaneIndex() & (RowLaneBits[0] | RowLaneBits[1]);
  var sums = c;
  [ForceUnroll]
  for (uint k = 0; k < 8; k++) {
    let left = WaveShuffle(a[k % 2], int(WaveGetLaneIndex() - ownColumn + k / 4 * 8 + k / 2 % 2));
    let holder = int(ownColumn + k / 4 * 16 + k % 4 * 2);
    sums = fma(float2(left), float2(WaveShuffle(b.x, holder), WaveShuffle(b.y, holder)), sums);
  }
  return sums;
}
