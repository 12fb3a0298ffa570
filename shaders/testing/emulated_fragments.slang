// The fragments of kernels/gemm/matrices.slang in plain arithmetic, so that tests run that file on any driver. Lane l
// has elements l, l + SUBGROUP_SIZE, ... of a sum. The factors stay in shared memory.
#include "kernels/gemm/matrices.slang"

static const uint Slots = FragmentM * FragmentN / SUBGROUP_SIZE;

struct FragmentA {
  uint at;
}
typealias FragmentB = FragmentA;

struct FragmentC {
  float values[Slots];

  __init(float value) {
    for (uint i = 0; i < Slots; i++) values[i] = value;
  }
}

FragmentA loadA(uint at) { return { at }; }
FragmentB loadB(uint at) { return { at }; }

float factor(uint at, uint pitch, bool alongK, uint line, uint k) {
  let minor = alongK ? k : line;
  return Pack<In>(packs[at + (alongK ? line : k) * pitch + minor / PackSize]).get(minor % PackSize);
}

FragmentC multiplyAdd(FragmentA a, FragmentB b, FragmentC c) {
  var sum = c;
  [loop]
  for (uint n = 0; n < Slots * FragmentK; n++) {
    let element = n / FragmentK * SUBGROUP_SIZE + WaveGetLaneIndex();
    sum.values[n / FragmentK] += factor(a.at, PitchA, AlongKA, element / FragmentN, n % FragmentK) *
                            factor(b.at, PitchB, AlongKB, element % FragmentN, n % FragmentK);
  }
  return sum;
}

void storeC(FragmentC c, uint at) {
  [loop]
  for (uint i = 0; i < Slots; i++) {
    let element = i * SUBGROUP_SIZE + WaveGetLaneIndex();
    packs[at + element / FragmentN * PitchC + element % FragmentN / 4][element % 4] = asuint(c.values[i]);
  }
}
