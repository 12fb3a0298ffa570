// The table for transforms of `size` numbers, of three times that length. A step of factor f, after others whose
// product is d, finds w(r k, d f) at r d + k, for 0 < r < f and k < d. From `size` on follows w(i, 2 size).
#include "ops/fft/roots.slang"

struct Args {
  Output<Work> table;
  Factors factors;
  uint size;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= 3 * args.size) return;
  var fraction = uint2(index - args.size, 2 * args.size);
  var factors = args.factors;
  for (uint done = 1; index < args.size;) {
    fraction = uint2(index / done * (index % done), done * max(factors.next(), 1));
    if (index < fraction.y) break;
    done = fraction.y;
  }
  storeNumber(args.table, index, w(fraction.x, fraction.y));
}
