// Gaussian elimination of the columns from `first` to `last`, which reaches the columns before `end`. Rows are
// swapped whole. It works in memory, for panels that are too tall for lu_panel.
#include "ops/linalg/matrices.slang"

struct Args {
  Matrix a;
  Output<I32> pivots;  // counted from 1
  Output<I32> info;
  uint rows;
  uint columns;
  uint first;
  uint last;
  uint end;
  uint pivoting;
}

void kernel(uint group, uint lane) {
  let a = args.a.of(group);
  for (uint k = args.first; k < args.last; k++) {
    Largest own = { 0, k };
    for (uint i = k + lane; i < args.rows; i += GroupSize) own.offer(taxicab(a[i, k]), i);
    let best = largest(own, lane);
    let chosen = args.pivoting != 0 ? best.index : k;
    let pivot = a[chosen, k];
    groupBarrier();
    if (lane == 0) {
      args.pivots.store(group * min(args.rows, args.columns) + k, chosen + 1);
      if (pivot == 0 && args.info.load(group) == 0) args.info.store(group, k + 1);
    }
    for (uint j = lane; j < args.columns && chosen != k; j += GroupSize) a.swap(k, j, chosen, j);
    groupBarrier();
    for (uint i = k + 1 + lane; i < args.rows && !(pivot == 0); i += GroupSize) a[i, k] = math::divide(a[i, k], pivot);
    groupBarrier();
    let below = args.rows - k - 1;
    for (uint at = lane; at < below * (args.end - k - 1); at += GroupSize) {
      let i = k + 1 + at % below;
      let j = k + 1 + at / below;
      a[i, j] = fma(-a[i, k], a[k, j], a[i, j]);
    }
    groupBarrier();
  }
}
