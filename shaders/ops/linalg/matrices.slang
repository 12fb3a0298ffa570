// What the factorisations share: strided matrices, and arithmetic that reads the same for real and complex numbers.
// Mirrors csrc/ops/linalg/matrices.h. Definitions: the dtype Element, and Part, its real counterpart.
//
// Most kernels give a matrix to one group, which works on it in place and calls `settle` between dependent steps.
// Every branch around a `settle`, `total` or `largest` depends only on values that the whole group has read alike.
import lib.index;
import lib.math;
import lib.memory;

typealias T = Element.Value;
typealias Real = Part.Value;

#ifdef COMPLEX
Real re(T x) { return x.re; }
Real im(T x) { return x.im; }
T conj(T x) { return math::conj(x); }
T times(T x, Real factor) { return x.scaled(factor); }
Real squared(T x) { return fma(x.re, x.re, x.im * x.im); }
#else
Real re(T x) { return x; }
Real im(T x) { return 0; }
T conj(T x) { return x; }
T times(T x, Real factor) { return x * factor; }
Real squared(T x) { return x * x; }
#endif

// What LAPACK compares pivots by.
Real taxicab(T x) { return math::abs(re(x)) + math::abs(im(x)); }

static const uint MantissaBits = Part.size == 4 ? 23 : 52;
static const uint Bias = Part.size == 4 ? 127 : 1023;

Real twoTo(int n) { return Real.fromBits(uint64_t(uint(n + int(Bias))) << MantissaBits); }
Real epsilon() { return twoTo(-int(MantissaBits)); }
int exponentOf(Real size) { return int(uint(size.toBits() >> MantissaBits)) - int(Bias); }

// The power of two that brings `size`, which has no sign, near 1. Squares then neither overflow nor vanish.
Real unitFor(Real size) { return twoTo(-clamp(exponentOf(size), 1 - int(Bias), int(Bias) - 1)); }

struct Matrix {
  Memory<Element> memory;
  uint rowStride;
  uint columnStride;
  uint conjugated;
  uint batchStride;

  Matrix of(uint batch) { return { memory.from(batch * batchStride), rowStride, columnStride, conjugated, 0 }; }

  __subscript(uint i, uint j) -> T {
    get { return viewed(memory.load(i * rowStride + j * columnStride)); }
    [nonmutating]
    set { memory.store(i * rowStride + j * columnStride, viewed(newValue)); }
  }

  T viewed(T x) { return conjugated != 0 ? conj(x) : x; }

  void swap(uint i, uint j, uint otherI, uint otherJ) {
    let first = this[i, j];
    this[i, j] = this[otherI, otherJ];
    this[otherI, otherJ] = first;
  }
}

void settle() { AllMemoryBarrierWithGroupSync(); }

static const uint Fields = 1;
static const bool Indexed = true;
#include "lib/team.slang"

struct Adding : IMerge {
  static State merge(State a, State b) { return State(a.x + b.x); }
}

// Over a team of neighbouring lanes.
T total(T own, uint lane, uint team = GroupSize) { return mergeTeam<Adding>(State(own), lane, team).x; }

// The largest size on offer, and its index. Of equals the lowest index wins, and a NaN never does.
struct Largest : IMerge {
  Real size;
  uint index;

  [mutating]
  void offer(Real otherSize, uint otherIndex) {
    if (otherSize > size || (otherSize == size && otherIndex < index)) this = { otherSize, otherIndex };
  }

  static State merge(State a, State b) {
    Largest best = { re(a.x), a.index };
    best.offer(re(b.x), b.index);
    return State(T(best.size), T(0), T(0), best.index);
  }
}

// Over the group.
Largest largest(Largest own, uint lane) {
  let best = mergeTeam<Largest>(State(T(own.size), T(0), T(0), own.index), lane, GroupSize);
  return { re(best.x), best.index };
}
