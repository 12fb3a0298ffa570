// Unsigned numbers in the order of the values, with the two zeros equal and NaN last. They also order the subnormals
// that a GPU's own comparisons may take for zero.
module order;

import lib.dtype;
import lib.math;

public uint keyOf(int x) { return asuint(x) ^ 1u << 31; }
public uint64_t keyOf(int64_t x) { return uint64_t(x) ^ 1ull << 63; }
public uint keyOf(float x) {
  let magnitude = int(asuint(x) << 1 >> 1);
  return math::isNan(x) ? ~0u : keyOf(math::signBit(x) ? -magnitude : magnitude);
}
public uint64_t keyOf(double x) {
  let magnitude = int64_t(x.toBits() << 1 >> 1);
  return math::isNan(x) ? ~0ull : keyOf(math::signBit(x) ? -magnitude : magnitude);
}
