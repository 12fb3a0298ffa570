// Householder QR of the first `count` columns. The others are multiplied by Q^H. It works in memory, for panels that
// are too tall for qr_panel.
#include "ops/linalg/householder.slang"

struct Args {
  Matrix a;
  Matrix tau;  // one column
  uint rows;
  uint columns;
  uint count;
  uint team;
}

void kernel(uint group, uint lane) {
  let a = args.a.of(group);
  for (uint k = 0; k < args.count; k++) {
    Largest own = { 0, 0 };
    for (uint i = k + lane; i < args.rows; i += GroupSize) own.offer(taxicab(a[i, k]), 0);
    let unit = unitFor(largest(own, lane).size);
    Real tail = 0;
    for (uint i = k + 1 + lane; i < args.rows; i += GroupSize) tail += squared(times(a[i, k], unit));
    let h = Reflector(times(a[k, k], unit), re(total(T(tail), lane)));
    groupBarrier();
    for (uint i = k + lane; i < args.rows; i += GroupSize) {
      a[i, k] = math::divide(i == k ? h.beta : times(a[i, k], unit), i == k ? T(unit) : h.divisor);
    }
    if (lane == 0) args.tau.of(group)[k, 0] = h.tau;
    groupBarrier();
    for (uint next = k + 1; next < args.columns; next += GroupSize / args.team) {
      let column = next + lane / args.team;
      reflect(a.asInput, k, conj(h.tau), a, min(column, args.columns - 1), column < args.columns ? args.rows : 0, lane, args.team);
    }
    groupBarrier();
  }
}
