// c = Q c or Q^H c, where Q is the product of `count` reflectors. A team has one column of c.
#include "ops/linalg/householder.slang"

struct Args {
  InputMatrix v;
  InputMatrix tau;  // one column
  Matrix c;
  uint rows;
  uint count;
  uint items;  // columns in the whole batch
  Divisor columns;
  uint team;
  uint adjoint;
}

void kernel(uint group, uint lane) {
  let item = group * (GroupSize / args.team) + lane / args.team;
  var batch = min(item, args.items - 1);
  let column = args.columns.split(batch);
  for (uint step = 0; step < args.count; step++) {
    let k = args.adjoint != 0 ? step : args.count - 1 - step;
    let tau = args.tau.of(batch)[k, 0];
    reflect(args.v.of(batch), k, args.adjoint != 0 ? conj(tau) : tau, args.c.of(batch), column,
            item < args.items ? args.rows : 0, lane, args.team);
  }
}
