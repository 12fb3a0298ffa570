// b = a^-1 b, from the factors of ldl.slang. A group has one column of b.
#include "ops/linalg/ldl_block.slang"

struct Args {
  InputMatrix factors;
  Matrix b;
  Input<I32> pivots;
  Fault fault;
  uint size;
  Divisor columns;
  uint hermitian;
}

void kernel(uint group, uint lane) {
  var batch = group;
  let column = args.columns.split(batch);
  let a = args.factors.of(batch);
  let b = args.b.of(batch);
  let pivots = args.pivots.from(batch * args.size);

  // Down through L and D. The block has rows k to `other`.
  for (uint k = 0; k < args.size;) {
    let pivot = pivots.load(k);
    let other = pivot < 0 ? k + 1 : k;
    let chosen = uint(abs(pivot) - 1);
    if (max(other, chosen) >= args.size || pivots.load(min(other, args.size - 1)) != pivot) return args.fault.raise();
    if (lane == 0) b.swap(other, column, chosen, column);
    groupBarrier();
    var x = b[k, column];
    var y = pivot < 0 ? b[other, column] : T(0);
    groupBarrier();
    for (uint i = other + 1 + lane; i < args.size; i += GroupSize) {
      b[i, column] = b[i, column] - fma(a[i, k], x, a[i, other] * y);
    }
    if (lane == 0) {
      Block(a, k, pivot < 0).solve(x, y);
      b[other, column] = y;
      b[k, column] = x;
    }
    groupBarrier();
    k = other + 1;
  }

  // Up through the mirror of L.
  for (uint end = args.size; end > 0;) {
    let other = end - 1;
    let pivot = pivots.load(other);
    let k = pivot < 0 ? other - 1 : other;
    var x = T(0);
    var y = T(0);
    for (uint i = end + lane; i < args.size; i += GroupSize) {
      x = fma(mirrored(a[i, k]), b[i, column], x);
      y = fma(mirrored(a[i, other]), b[i, column], y);
    }
    x = total(x, lane);
    y = total(y, lane);
    groupBarrier();
    if (lane == 0) {
      b[k, column] = b[k, column] - x;
      if (pivot < 0) b[other, column] = b[other, column] - y;
      b.swap(other, column, uint(abs(pivot) - 1), column);
    }
    groupBarrier();
    end = k;
  }
}
