// Integer arithmetic with PyTorch's rounding. Dividing by zero gives some value, and never traps.
module integer;

namespace math {

public bool isNan<T : __BuiltinIntegerType>(T x) { return false; }
public T abs<T : __BuiltinIntegerType>(T x) { return x < T(0) ? T(0) - x : x; }
public T minimum<T : __BuiltinIntegerType>(T a, T b) { return a < b ? a : b; }
public T maximum<T : __BuiltinIntegerType>(T a, T b) { return a > b ? a : b; }

public T truncDivide<T : __BuiltinIntegerType>(T a, T b) {
  let negates = b < T(0) && b == T(-1);  // the one quotient that can overflow
  let quotient = a / (negates || b == T(0) ? T(1) : b);
  return negates ? T(0) - a : quotient;
}

// Not by `%`, which Vulkan leaves undefined for negative operands.
public T fmod<T : __BuiltinIntegerType>(T a, T b) { return a - truncDivide(a, b) * b; }

bool roundedUp<T : __BuiltinIntegerType>(T a, T b) {
  let rest = math::fmod(a, b);
  return rest != T(0) && (rest < T(0)) != (b < T(0));
}

public T floorDivide<T : __BuiltinIntegerType>(T a, T b) { return truncDivide(a, b) - T(roundedUp(a, b) ? 1 : 0); }
public T remainder<T : __BuiltinIntegerType>(T a, T b) { return math::fmod(a, b) + (roundedUp(a, b) ? b : T(0)); }

public T pow<T : __BuiltinIntegerType>(T base, T exponent) {
  if (exponent < T(0)) return math::abs(base) != T(1) ? T(0) : (exponent & T(1)) == T(0) ? T(1) : base;
  var result = T(1);
  var square = base;
  for (var rest = exponent; rest != T(0); rest = rest >> T(1)) {
    if ((rest & T(1)) != T(0)) result = result * square;
    square = square * square;
  }
  return result;
}

public T gcd<T : __BuiltinIntegerType>(T a, T b) {
  var larger = a;
  var smaller = b;
  while (smaller != T(0)) {
    let rest = math::fmod(larger, smaller);
    larger = smaller;
    smaller = rest;
  }
  return math::abs(larger);
}

// The float that follows `from` on the way to `to`, all three as their `bits` bits. Neither is NaN.
public uint64_t nextAfter(uint64_t from, uint64_t to, uint bits) {
  let sign = uint64_t(1) << (bits - 1);
  if (from == to || ((from | to) & ~sign) == 0) return to;
  if ((from & ~sign) == 0) return to & sign | 1;
  return ((from ^ to) & sign) == 0 && to > from ? from + 1 : from - 1;
}

// For an element of `bits` bits.
public T shiftLeft<T : __BuiltinIntegerType>(T x, T count, int bits) {
  return count < T(0) || count >= T(bits) ? T(0) : x << count;
}

public T shiftRight<T : __BuiltinIntegerType>(T x, T count, int bits) {
  return count < T(0) || count >= T(bits) ? T(x < T(0) ? -1 : 0) : x >> count;
}

}
