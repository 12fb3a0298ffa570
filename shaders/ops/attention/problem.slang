// What the attention kernels share. Mirrors csrc/ops/attention/attention.h.
import lib.math;
import lib.memory;

typealias Element = given::Element;
typealias Mask = given::Mask;
static const bool Masked = given::Masked;
static const bool Dropout = given::Dropout;
static const bool Aligned = given::Aligned;  // every row is a whole number of aligned packs
static const uint Width = given::Width;  // at least the size of a head

static const uint PackSize = 16 / Element.size;

float noScore() { return asfloat(0xff800000); }

// e^(score - reference). The difference comes first: a mask may hold the lowest float.
float weight(float gap) { return exp2(gap * 1.44269502); }
float weight(float score, float reference) { return weight(score - reference); }

// A row whose keys are all masked has weights of 0, not NaN.
float usable(float reference) { return reference == noScore() ? 0 : reference; }
float normalizer(float total) { return total == 0 ? 0 : math::divide(1.0, total); }
float logSumExp(float reference, float total) { return total == 0 ? 0 : reference + math::log(total); }

// Dense rows. Beyond them, loads give zeros and stores do nothing.
struct MatrixOf<let Writable : bool> {
  Memory<Element, Writable> memory;
  uint stride;
  uint rows;
  uint width;

  This from(uint row) { return { memory.from(row * stride), stride, rows - min(row, rows), width }; }

  [ForceInline]
  Pack<Element> load<let Count : uint>(uint row, uint column) {
    var pack = Pack<Element>();
    let at = row * stride + column;
    if (row < rows && column < width) pack = Aligned ? memory.loadPack<Count>(at) : memory.loadUnaligned<Count>(at);
    [ForceUnroll]
    for (uint i = 1; i < (Aligned ? 1 : Count); i++) pack.setBits(i, column + i < width ? pack.bits(i) : 0);
    return pack;
  }
}

typealias Matrix = MatrixOf<false>;
typealias OutputMatrix = MatrixOf<true>;

extension OutputMatrix {
  [ForceInline]
  void store<let Count : uint>(uint row, uint column, Pack<Element> pack) {
    if (Aligned && row < rows && column < width) memory.storePack<Count>(row * stride + column, pack);
    [ForceUnroll]
    for (uint i = 0; i < (Aligned ? 0 : Count); i++) {
      if (row < rows && column + i < width) memory.storeBits(row * stride + column + i, pack.bits(i));
    }
  }
}

// A tensor of (batch, head, row, column).
struct HeadsOf<let Writable : bool> {
  Memory<Element, Writable> memory;
  uint batchStride;
  uint headStride;
  uint rowStride;
  uint width;

  MatrixOf<Writable> at(uint batch, uint head, uint rows) {
    return { memory.from(batch * batchStride + head * headStride), rowStride, rows, width };
  }
}

typealias Heads = HeadsOf<false>;
typealias OutputHeads = HeadsOf<true>;

uint scramble(uint bits, uint key) {
  var x = (bits ^ bits >> 16) * 0x21f0aaad ^ key;
  x = (x ^ x >> 15) * 0x735a2d97;
  return (x ^ x >> 15) * 0x9e3779b1;
}

// Here a `head` is batch * heads + one of the query's heads.
struct Problem {
  Heads query;
  Heads key;
  Heads value;
  Input<Mask> mask;
  uint maskStrides[4];
  Input<U64> seed;
  uint batches;
  uint heads;
  uint headsPerKey;
  uint queries;
  uint keys;
  uint causal;
  float scale;
  float dropped;  // the chance

  MatrixOf<W> byQuery<let W : bool>(HeadsOf<W> tensor, uint head) { return tensor.at(head / heads, head % heads, queries); }
  MatrixOf<W> byKey<let W : bool>(HeadsOf<W> tensor, uint head) {
    return tensor.at(head / heads, head % heads / headsPerKey, keys);
  }

  // How many keys the queries before `end` see.
  uint keysBefore(uint end) { return causal != 0 ? min(end, keys) : keys; }
  bool sees(uint q, uint k) { return q < queries && k < keysBefore(q + 1); }

  Input<Mask> maskOf(uint head) { return mask.from(head / heads * maskStrides[0] + head % heads * maskStrides[1]); }

  float bias(Input<Mask> headMask, uint q, uint k) {
    return Masked ? headMask.load(min(q, queries - 1) * maskStrides[2] + min(k, keys - 1) * maskStrides[3]) : 0;
  }

  float score(float product, Input<Mask> headMask, uint q, uint k) {
    return Masked ? fma(product, scale, bias(headMask, q, k)) : product * scale;
  }

  // Dropout hashes an element's place under a random key, so that every kernel makes the same choices although
  // each spreads the elements over its threads in another way.
  uint2 dropoutKeyOf(uint head) {
    if (!Dropout) return uint2(0);
    let bits = seed.load(0);
    return uint2(scramble(head + uint(bits), uint(bits >> 32)), scramble(head + uint(bits >> 32), uint(bits)));
  }

  bool keeps(uint2 dropoutKey, uint q, uint k) {
    return !Dropout || scramble(q * keys + k + dropoutKey.x, dropoutKey.y) >= uint(dropped * 16777216.0) << 8;
  }

  float keptScale() { return Dropout ? math::divide(1.0, 1 - dropped) : 1; }
}

// Over an aligned run of lanes within a subgroup.
[ForceInline]
float teamSum<let Lanes : uint>(float value) {
  var total = value;
  [ForceUnroll]
  for (uint step = 1; step < Lanes; step *= 2) total += WaveShuffle(total, int(WaveGetLaneIndex() ^ step));
  return total;
}
