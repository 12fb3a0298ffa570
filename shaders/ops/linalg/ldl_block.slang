// The diagonal blocks of a = L D L^T, or L D L^H. Args must have `hermitian`.
#include "ops/linalg/matrices.slang"

// The element across the diagonal.
T mirrored(T x) { return args.hermitian != 0 ? conj(x) : x; }

T diagonal(InputMatrix a, uint k) { return args.hermitian != 0 ? T(re(a[k, k])) : a[k, k]; }

// A block of D, 1 x 1 or 2 x 2, as [[first, above], [below, second]].
struct Block {
  T first, above, below, second;
  Real unit;
  bool pair;

  __init(InputMatrix a, uint k, bool pair) {
    let other = pair ? k + 1 : k;
    this.pair = pair;
    unit = pair ? unitFor(taxicab(a[other, k])) : Real(1);
    first = times(diagonal(a, k), unit);
    second = times(diagonal(a, other), unit);
    below = times(a[other, k], unit);
    above = mirrored(below);
  }

  // (x, y) = D^-1 (x, y).
  void solve(inout T x, inout T y) {
    let determinant = pair ? first * second - above * below : first;
    let top = pair ? times(x * second - y * above, unit) : x;
    y = pair ? math::divide(times(y * first - x * below, unit), determinant) : T(0);
    x = math::divide(top, determinant);
  }
}
