// Jacobi's rotations, for a square matrix whose size is even and whose largest element is near 1. In a sweep of size -
// 1 rounds every two columns meet, as in a round-robin tournament.
#include "ops/linalg/matrices.slang"

uint2 columnsOf(uint pair, uint round, uint size) {
  let circle = size - 1;
  let places = uint2(round + pair, round + circle - pair);
  return uint2(min(places.x, places.x - circle), pair == 0 ? circle : min(places.y, places.y - circle));
}

// It adds a correction, since a cosine that is rounded to 1 would let the norms drift.
struct Rotation {
  T sine;
  Real versine;  // 1 - cosine

  static Rotation by(T sine) { return { sine, math::divide(squared(sine), 1 + math::sqrt(1 - squared(sine))) }; }
  property Rotation ofRows { get { return { conj(sine), versine }; } }

  T first(T x, T y) { return x - fma(conj(sine), y, times(x, versine)); }
  T second(T x, T y) { return y + fma(sine, x, times(y, -versine)); }
}

// What diagonalises [[left, cross], [conj(cross), right]]: a block of a Hermitian matrix, or the products of two
// columns.
struct Diagonalisation {
  bool rotates;
  bool matters;
  T sine;
  Real left, right;  // afterwards

  __init(Real left, Real right, T cross, uint matrixSize, bool hermitian) {
    // What is far below the rounding of the largest element is left alone: it might shrink for ever.
    let tiny = epsilon() / Real(4 * matrixSize);
    let size = math::abs(cross);
    let noise = max(epsilon() * math::sqrt(math::abs(left)) * math::sqrt(math::abs(right)), hermitian ? tiny : Real(0));
    rotates = size > 0.25 * noise && (hermitian || min(left, right) > tiny * tiny);
    matters = rotates && size > 4 * noise;
    let cotangent = math::divide(right - left, 2 * size);
    let tangent = math::divide(math::copySign(Real(1), cotangent), math::abs(cotangent) + math::hypot(cotangent, Real(1)));
    sine = rotates ? times(cross, math::divide(tangent, size * math::sqrt(fma(tangent, tangent, Real(1))))) : T(0);
    this.left = fma(-tangent, size, left);
    this.right = fma(tangent, size, right);
  }
}
