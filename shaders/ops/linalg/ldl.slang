// Bunch and Kaufman's factorisation of the columns from `first` to `last`, as LAPACK's sytf2 and hetf2 pivot and store
// it. Both triangles of what remains are kept.
//
// Each step leaves in `update` two columns of L, and two of L D mirrored. Their product is to be subtracted from what
// remains: here if the launch has every column, and otherwise by the host.
#include "ops/linalg/ldl_block.slang"

struct Args {
  Matrix a;
  Matrix update;
  Output<I32> pivots;  // zero at the start; counted from 1, and negative for both rows of a 2 x 2 block
  Output<I32> info;
  uint size;
  uint first;
  uint last;
  uint hermitian;
}

// (1 + sqrt(17)) / 8, which bounds the growth of the elements best.
static const Real Alpha = Real(0.6403882032022076l);

// Off the diagonal, from row k on.
Largest largestIn(Matrix a, uint column, uint k, uint lane) {
  Largest own = { 0, k };
  for (uint i = k + lane; i < args.size; i += GroupSize) {
    if (i != column) own.offer(taxicab(a[i, column]), i);
  }
  return largest(own, lane);
}

void eliminate(Matrix a, Matrix update, uint k, bool pair, bool idle, uint lane) {
  let block = Block(a.asInput, k, pair);
  let other = pair ? k + 1 : k;
  groupBarrier();
  if (lane == 0 && !idle) {
    a[k, k] = diagonal(a.asInput, k);
    a[other, other] = diagonal(a.asInput, other);
  }
  for (uint i = k + 1 + lane; i < args.size; i += GroupSize) {
    let active = !idle && i > other;
    var x = active ? mirrored(a[i, k]) : T(0);
    var y = active && pair ? mirrored(a[i, other]) : T(0);
    update[i, 2] = x;
    update[i, 3] = y;
    if (active) {
      block.solve(x, y);
      a[i, other] = mirrored(y);
      a[i, k] = mirrored(x);
    }
    update[i, 0] = mirrored(x);
    update[i, 1] = mirrored(y);
  }
  groupBarrier();
}

void kernel(uint group, uint lane) {
  let a = args.a.of(group);
  let update = args.update.of(group);
  let pivots = args.pivots.from(group * args.size);
  for (uint k = args.first; k < args.last; k++) {
    let done = pivots.load(k) != 0;  // as the second column of a block
    let own = taxicab(diagonal(a.asInput, k));
    let column = largestIn(a, k, k, lane);
    let row = largestIn(a, column.index, k, lane);
    let singular = (own == 0 && column.size == 0) || math::isNan(own);
    let stays = done || singular || own >= Alpha * column.size || own >= Alpha * column.size * (column.size / row.size);
    let pair = !stays && taxicab(diagonal(a.asInput, column.index)) < Alpha * row.size;
    let target = pair ? k + 1 : k;
    let chosen = stays ? k : column.index;
    groupBarrier();
    if (lane == 0 && !done) {
      pivots.store(k, pair ? -int(chosen + 1) : int(chosen + 1));
      if (pair) pivots.store(k + 1, -int(chosen + 1));
      if (singular && args.info.load(group) == 0) args.info.store(group, k + 1);
    }
    for (uint j = k + lane; j < args.size && chosen != target; j += GroupSize) a.swap(target, j, chosen, j);
    groupBarrier();
    for (uint i = k + lane; i < args.size && chosen != target; i += GroupSize) a.swap(i, target, i, chosen);
    groupBarrier();
    eliminate(a, update, k, pair, done || singular, lane);

    let rest = args.last - args.first == args.size ? args.size - k - 1 : 0;
    for (uint at = lane; at < rest * rest; at += GroupSize) {
      let i = k + 1 + at % rest;
      let j = k + 1 + at / rest;
      a[i, j] = a[i, j] - fma(update[i, 0], update[j, 2], update[i, 1] * update[j, 3]);
    }
    groupBarrier();
  }
}
