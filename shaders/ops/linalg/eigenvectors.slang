// The eigenvectors of an upper triangle whose largest element is near 1, by back substitution. A group has one, which
// starts as a column of the identity.
#include "ops/linalg/matrices.slang"

struct Args {
  InputMatrix triangle;
  Matrix vectors;
  Divisor size;
}

void kernel(uint group, uint lane) {
  var batch = group;
  let k = args.size.split(batch);
  let t = args.triangle.of(batch);
  let x = args.vectors.of(batch);
  // An eigenvalue that repeats is moved by a rounding error. The vector may then grow without bound, so it is scaled.
  let least = epsilon() * max(taxicab(t[k, k]), epsilon());
  for (uint step = 0; step <= k; step++) {
    let j = k - step;
    let gap = t[k, k] - t[j, j];
    let solved = j == k ? T(1) : math::divide(x[j, k], taxicab(gap) < least ? T(least) : gap);
    let unit = taxicab(solved) > 1024 ? unitFor(taxicab(solved)) : Real(1);
    groupBarrier();
    for (uint i = lane; i <= (unit == 1 ? j : k); i += GroupSize) {
      x[i, k] = times(i == j ? solved : i < j ? fma(t[i, j], solved, x[i, k]) : x[i, k], unit);
    }
    groupBarrier();
  }
}
