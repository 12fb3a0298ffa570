// Roots of unity, and the factors of a transform. w(i, n) is exp(-2 pi i / n). Mirrors csrc/ops/fft/fft.cpp.
import lib.index;
import lib.math;
import lib.memory;

typealias Work = given::Work;  // complex
typealias Part = given::Part;  // its real counterpart

typealias Real = Part.Value;
typealias Number = vector<Real, 2>;

Number times(Number a, Number b) { return Number(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x)); }
Number timesMinusI(Number z) { return Number(z.y, -z.x); }
Number conjugate(Number z) { return Number(z.x, -z.y); }

Number loadNumber<D : IDtype>(Input<D> memory, uint index) {
  let z = memory.load(index).to<Work.Value>();
  return Number(z.re, z.im);
}

// A real tensor gets the real part.
void storeNumber<D : IDtype>(Output<D> memory, uint index, Number z) { memory.store(index, Work.Value(z.x, z.y)); }

// Whole quarters are taken out first, so that they are exact.
Number w(uint i, uint n) {
  let quarters = uint(4 * float(i) / float(n) + 0.5);
  Real sine, cosine;
  math::sinCos(math::divide(Real(int(4 * i - quarters * n)), Real(n)) * Real(1.57079632679489661923l), sine, cosine);
  let z = (quarters & 1) != 0 ? Number(-sine, -cosine) : Number(cosine, -sine);
  return (quarters & 2) != 0 ? -z : z;
}

// Number k of the spectrum of a real line's n pairs of neighbours, times 2. It comes from numbers k and n - k of the
// line's own spectrum, and w(k, 2 n).
Number pairsFromSpectrum(Number own, Number opposite, Number root, uint k) {
  let a = Number(own.x, k == 0 ? 0 : own.y);
  let b = Number(opposite.x, k == 0 ? 0 : -opposite.y);
  return a + b - timesMinusI(times(a - b, conjugate(root)));
}

// The reverse, times 2 again.
Number spectrumFromPairs(Number own, Number opposite, Number root) {
  return own + conjugate(opposite) + timesMinusI(times(own - conjugate(opposite), root));
}

// A byte each, from the lowest.
struct Factors {
  uint64_t bytes;

  [mutating]
  uint next() {
    let factor = uint(bytes) & 255;
    bytes >>= 8;
    return factor;
  }
}
