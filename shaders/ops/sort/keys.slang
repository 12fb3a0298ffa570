// What sorting and selecting share. Elements move as bits, and are compared by keys: unsigned numbers of the same size,
// in the order that is wanted, with the two zeros equal and NaN largest. Mirrors csrc/ops/sort/rows.cpp.
import lib.index;
import lib.memory;

typealias Bits = given::Bits;  // the unsigned dtype of an element's size
typealias KeyType = given::KeyType;  // the same, but at least U32
static const bool Floating = given::Floating;

typealias Key = KeyType.Value;

// A digit is a byte.
static const uint Radix = 256;
static const uint Passes = Bits.size;
static const Key LastKey = ~Key(0) >> (8 * (KeyType.size - Bits.size));

uint digitOf(Key key, uint pass) { return uint(key >> (8 * pass)) % Radix; }

struct Order {
  uint64_t infinity;  // its bits
  uint64_t flipped;   // the bits that a signed integer or a descending order inverts

  Key keyOf(Key bits) {
    if (!Floating) return bits ^ Key(flipped);
    let zero = LastKey ^ LastKey >> 1;
    let magnitude = bits & LastKey >> 1;
    return (magnitude > Key(infinity) ? LastKey : bits >= zero ? zero - magnitude : zero + magnitude) ^ Key(flipped);
  }

  Key keyAt(Input<Bits> elements, uint index) { return keyOf(Key(elements.loadBits(index))); }
}

// The host's Choice: which of a sorted row's elements are wanted.
struct Choice {
  static const uint UpToRank = 0;
  static const uint AtRank = 1;
  static const uint Median = 2;
  static const uint MedianOfNumbers = 3;

  uint kind;
  uint rank;

  // The rank of the last that is wanted, in a row that has so many elements besides NaN.
  uint lastRank(uint columns, uint numbers) {
    if (kind < Median) return rank;
    return kind == Median && numbers < columns ? numbers : (max(numbers, 1) - 1) / 2;
  }
}
