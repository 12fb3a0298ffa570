// a = L L^H, in the lower triangle of a diagonal block that starts at row `offset` of its matrix.
#include "ops/linalg/matrices.slang"

struct Args {
  Matrix a;
  Output<I32> info;
  uint size;
  uint offset;
}

void kernel(uint group, uint lane) {
  let a = args.a.of(group);
  if (args.info.load(group) != 0) return;
  for (uint k = 0; k < args.size; k++) {
    let diagonal = re(a[k, k]);
    groupBarrier();
    if (!(diagonal > 0)) {
      if (lane == 0) args.info.store(group, args.offset + k + 1);
      return;
    }
    let root = T(math::sqrt(diagonal));
    for (uint i = k + lane; i < args.size; i += GroupSize) a[i, k] = i == k ? root : math::divide(a[i, k], root);
    groupBarrier();
    let rest = args.size - k - 1;
    for (uint at = lane; at < rest * rest; at += GroupSize) {
      let i = k + 1 + at % rest;
      let j = k + 1 + at / rest;
      if (i >= j) a[i, j] = fma(-a[i, k], conj(a[j, k]), a[i, j]);
    }
    groupBarrier();
  }
}
