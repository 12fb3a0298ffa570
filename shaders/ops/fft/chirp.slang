// Bluestein's chirp w(i^2, 2 length), for i around 0 in a circle of `padded` numbers, and then its conjugate.
#include "ops/fft/roots.slang"

struct Args {
  Output<Work> chirps;
  uint length;
  uint padded;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.padded) return;
  let i = uint64_t(min(index, args.padded - index));
  let z = w(uint(i * i % (2 * args.length)), 2 * args.length);
  storeNumber(args.chirps, index, z);
  storeNumber(args.chirps, args.padded + index, conjugate(z));
}
