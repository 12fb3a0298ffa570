// Between the spectra of dense real lines, of `size` + 1 numbers, and those of their `size` pairs of neighbours.
#include "ops/fft/roots.slang"

static const bool ToPairs = given::ToPairs;

struct Args {
  Output<Work> output;
  Input<Work> input;
  uint size;
  uint count;
  Divisor outputLength;  // past `size` + 1, a spectrum is the conjugate of its start in reverse
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  var line = index;
  let at = args.outputLength.split(line);
  let k = min(at, 2 * args.size - at);
  let length = ToPairs ? args.size + 1 : args.size;
  let own = loadNumber(args.input, line * length + (k == length ? 0 : k));
  let opposite = loadNumber(args.input, line * length + (args.size - k == length ? 0 : args.size - k));
  let root = w(k, 2 * args.size);
  let z = ToPairs ? pairsFromSpectrum(own, opposite, root, k) : spectrumFromPairs(own, opposite, root);
  storeNumber(args.output, index, at == k ? z : conjugate(z));
}
