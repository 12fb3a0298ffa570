// Counts across a subgroup and a group. It is included, not imported: it needs GroupSize, a multiple of SUBGROUP_SIZE.
#pragma once

static const uint Subgroups = GroupSize / SUBGROUP_SIZE;

// A set of a subgroup's lanes.
struct Lanes {
  uint2 bits;

  static Lanes which(bool condition) { return { WaveActiveBallot(condition).xy }; }

  property uint count { get { return countOf(bits); } }

  uint countBefore(uint lane) {
    let member = lane % SUBGROUP_SIZE;
    let lower = (1u << member % 32) - 1;
    return countOf(bits & (member < 32 ? uint2(lower, 0) : uint2(~0u, lower)));
  }

  static uint countOf(uint2 bits) { return countbits(bits.x) + (SUBGROUP_SIZE > 32 ? countbits(bits.y) : 0); }
}

struct Prefix {
  uint before;  // the sum over the lower lanes
  uint total;
}

groupshared uint subgroupTotals[Subgroups];

// The whole group must call it. It is a barrier too.
Prefix prefixSum(uint own, uint lane) {
  let before = WavePrefixSum(own);
  if (lane % SUBGROUP_SIZE == SUBGROUP_SIZE - 1) subgroupTotals[lane / SUBGROUP_SIZE] = before + own;
  GroupMemoryBarrierWithGroupSync();
  Prefix share = { 0, 0 };
  for (var subgroup = lane % SUBGROUP_SIZE; subgroup < Subgroups; subgroup += SUBGROUP_SIZE) {
    let total = subgroupTotals[subgroup];
    share = { share.before + (subgroup < lane / SUBGROUP_SIZE ? total : 0), share.total + total };
  }
  GroupMemoryBarrierWithGroupSync();
  return { before + WaveActiveSum(share.before), WaveActiveSum(share.total) };
}
