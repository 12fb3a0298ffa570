// What the factorisations share: strided matrices, and arithmetic that reads the same for real and complex numbers.
// Mirrors csrc/ops/linalg/matrices.h.
//
// Most kernels give a matrix to one group, which works on it in place and calls `groupBarrier` between dependent steps.
// Every branch around a `groupBarrier`, `total` or `largest` depends only on values that the whole group has read alike.
import lib.index;
import lib.math;
import lib.memory;

typealias Element = given::Element;
typealias Part = given::Part;  // its real counterpart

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

struct MatrixOf<let Writable : bool> {
  Memory<Element, Writable> memory;
  uint rowStride;
  uint columnStride;
  uint conjugated;
  uint batchStride;

  This of(uint batch) { return { memory.from(batch * batchStride), rowStride, columnStride, conjugated, 0 }; }
  T load(uint i, uint j) { return viewed(memory.load(i * rowStride + j * columnStride)); }
  T viewed(T x) { return conjugated != 0 ? conj(x) : x; }
}

typealias InputMatrix = MatrixOf<false>;
typealias Matrix = MatrixOf<true>;

extension InputMatrix {
  __subscript(uint i, uint j) -> T { get { return load(i, j); } }
}

extension Matrix {
  property InputMatrix asInput { get { return { memory.asInput, rowStride, columnStride, conjugated, batchStride }; } }

  __subscript(uint i, uint j) -> T {
    get { return load(i, j); }
    [nonmutating]
    set { memory.store(i * rowStride + j * columnStride, viewed(newValue)); }
  }

  void swap(uint i, uint j, uint otherI, uint otherJ) {
    let first = this[i, j];
    this[i, j] = this[otherI, otherJ];
    this[otherI, otherJ] = first;
  }
}

void groupBarrier() { AllMemoryBarrierWithGroupSync(); }

// A kernel that merges several numbers at once, as Sums, says how many.
#ifndef SUMS
#define SUMS 1
#endif
static const uint StateBytes = SUMS > 1 ? SUMS * sizeof(T) : sizeof(T) + 4;
#include "lib/team.slang"

// Over a team of neighbouring lanes.
T total(T own, uint lane, uint team = GroupSize) { return mergeTeam(Total(own), lane, team).value; }

struct Sums : IState {
  T values[SUMS];

  static This identity() {
    This sums;
    [ForceUnroll]
    for (uint i = 0; i < SUMS; i++) sums.values[i] = T(0);
    return sums;
  }

  This merge(This other) {
    This sums;
    [ForceUnroll]
    for (uint i = 0; i < SUMS; i++) sums.values[i] = values[i] + other.values[i];
    return sums;
  }
}

// The largest size on offer, and its index. Of equals the lowest index wins, and a NaN never does.
struct Largest : IState {
  Real size;
  uint index;

  [mutating]
  void offer(Real otherSize, uint otherIndex) {
    if (otherSize > size || (otherSize == size && otherIndex < index)) this = { otherSize, otherIndex };
  }

  static Largest identity() { return { 0, ~0u }; }

  Largest merge(Largest other) {
    var best = this;
    best.offer(other.size, other.index);
    return best;
  }
}

// Over the group.
Largest largest(Largest own, uint lane) { return mergeTeam(own, lane, GroupSize); }
