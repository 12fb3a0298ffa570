// Gaussian elimination of a panel that starts on the diagonal at row `offset` of its matrix. Rows stay where they are,
// and only their positions are swapped: swap_rows then moves them.
#include "ops/linalg/matrices.slang"
#include "ops/linalg/panel.slang"

struct Args {
  Matrix a;
  Output<I32> pivots;  // counted from 1
  Output<I32> info;
  Panel panel;
  uint offset;
  uint pivotsInMatrix;
  uint pivoting;
}

void kernel(uint group, uint lane) {
  let panel = args.panel;
  let exists = panel.itemOf(group, lane) < panel.items;
  let batch = min(panel.itemOf(group, lane), panel.items - 1);
  let a = args.a.of(batch);
  let leads = exists && panel.rowOf(lane, 0) == 0;
  T own[Rows][Width];
  uint positions[Rows];
  [ForceUnroll]
  for (uint r = 0; r < Rows; r++) {
    positions[r] = panel.rowOf(lane, r);
    own[r] = panel.loadRow(a, positions[r]);
  }

  uint failed = 0;
  for (uint k = 0; k < panel.columns; k++) {
    Largest best = { 0, k };
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) {
      if (args.pivoting != 0 && positions[r] >= k && positions[r] < panel.rows) {
        best.offer(taxicab(own[r][0]), positions[r]);
      }
    }
    let chosen = mergeTeam(best, lane, panel.team).index;
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) {
      if (positions[r] == chosen) panel.show(own[r], k, lane);
      positions[r] = positions[r] == chosen ? k : positions[r] == k ? chosen : positions[r];
    }
    GroupMemoryBarrierWithGroupSync();
    let pivot = panel.seen(0, k, lane);
    if (failed == 0 && pivot == 0) failed = args.offset + k + 1;
    if (leads) args.pivots.store(batch * args.pivotsInMatrix + args.offset + k, args.offset + chosen + 1);

    T shares[Rows];
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) {
      shares[r] = positions[r] > k && !(pivot == 0) ? math::divide(own[r][0], pivot) : own[r][0];
      if (exists && panel.rowOf(lane, r) < panel.rows) a[panel.rowOf(lane, r), k] = shares[r];
    }
    [ForceUnroll]
    for (uint j = 1; j < Width; j++) {
      let above = panel.seen(j, k, lane);
      [ForceUnroll]
      for (uint r = 0; r < Rows; r++) own[r][j - 1] = positions[r] > k ? fma(-shares[r], above, own[r][j]) : own[r][j];
    }
  }
  if (leads && args.info.load(batch) == 0) args.info.store(batch, failed);
}
