// One pass of a stable radix sort, within a tile that a group holds in registers. A thread has up to `Items` elements.
#include "ops/sort/keys.slang"
#include "lib/prefix.slang"

static const uint Items = given::Items;
static const uint DigitsPerThread = Radix / GroupSize;

// Intel's compiler would unroll these loops, and spill their addresses.
#if FEW_REGISTERS
#define OVER_COUNTS [loop]
#else
#define OVER_COUNTS
#endif

// Each subgroup's count of each digit, and later one word of each element.
groupshared uint words[Items * GroupSize > Subgroups * Radix ? Items * GroupSize : Subgroups * Radix];

// The lanes that have the same digit.
Lanes peersOf(uint digit) {
  var peers = Lanes.which(true);
  [ForceUnroll]
  for (uint bit = 1; bit < Radix; bit *= 2) {
    let set = (digit & bit) != 0;
    peers.bits &= Lanes.which(set).bits ^ (set ? 0u : ~0u);
  }
  return peers;
}

struct Tile {
  uint items;  // that each thread has
  uint lane;

  // A subgroup has consecutive slots.
  uint slot(uint item) { return (lane / SUBGROUP_SIZE * items + item) * SUBGROUP_SIZE + lane % SUBGROUP_SIZE; }

  // Replaces each digit with the slot that its element moves to. Returns the first slots of this thread's share of the
  // digits.
  [ForceInline]
  uint[DigitsPerThread] rank(inout uint digits[Items]) {
    let counts = lane / SUBGROUP_SIZE * Radix;
    OVER_COUNTS for (uint first = 0; first < Radix; first += SUBGROUP_SIZE) {
      words[counts + first + lane % SUBGROUP_SIZE] = 0;
    }
    GroupMemoryBarrierWithWaveSync();
    [ForceUnroll]
    for (uint i = 0; i < Items; i++) {
      if (i < items) {
        let peers = peersOf(digits[i]);
        let earlier = words[counts + digits[i]];
        let before = peers.countBefore(lane);
        GroupMemoryBarrierWithWaveSync();
        if (before == 0) words[counts + digits[i]] = earlier + peers.count;
        GroupMemoryBarrierWithWaveSync();
        digits[i] += (earlier + before) * Radix;
      }
    }
    GroupMemoryBarrierWithGroupSync();

    uint total = 0;
    OVER_COUNTS for (uint at = 0; at < DigitsPerThread * Subgroups; at++) {
      total += words[countAt(at / Subgroups, at % Subgroups)];
    }
    var next = prefixSum(total, lane).before;
    uint starts[DigitsPerThread];
    [ForceUnroll]
    for (uint d = 0; d < DigitsPerThread; d++) {
      starts[d] = next;
      OVER_COUNTS for (uint subgroup = 0; subgroup < Subgroups; subgroup++) {
        let count = words[countAt(d, subgroup)];
        words[countAt(d, subgroup)] = next;
        next += count;
      }
    }
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint i = 0; i < Items; i++) {
      if (i < items) digits[i] = digits[i] / Radix + words[counts + digits[i] % Radix];
    }
    GroupMemoryBarrierWithGroupSync();
    return starts;
  }

  uint countAt(uint ownDigit, uint subgroup) { return subgroup * Radix + lane * DigitsPerThread + ownDigit; }

  [ForceInline]
  void move(inout uint own[Items], uint slots[Items]) {
    [ForceUnroll]
    for (uint i = 0; i < Items; i++) {
      if (i < items) words[slots[i]] = own[i];
    }
    GroupMemoryBarrierWithGroupSync();
    [ForceUnroll]
    for (uint i = 0; i < Items; i++) {
      if (i < items) own[i] = words[slot(i)];
    }
    GroupMemoryBarrierWithGroupSync();
  }

  [ForceInline]
  void move(inout uint64_t own[Items], uint slots[Items]) {
    uint low[Items], high[Items];
    [ForceUnroll]
    for (uint i = 0; i < Items; i++) {
      low[i] = uint(own[i]);
      high[i] = uint(own[i] >> 32);
    }
    move(low, slots);
    move(high, slots);
    [ForceUnroll]
    for (uint i = 0; i < Items; i++) own[i] = uint64_t(high[i]) << 32 | low[i];
  }
}
