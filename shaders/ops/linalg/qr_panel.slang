// Householder QR of a panel. One sum over the team gives both a column's length and its products with the others.
#define SUMS given::Width
#include "ops/linalg/householder.slang"
#include "ops/linalg/panel.slang"

struct Args {
  Matrix a;
  Matrix tau;  // one column
  Panel panel;
}

void kernel(uint group, uint lane) {
  let panel = args.panel;
  let exists = panel.itemOf(group, lane) < panel.items;
  let batch = min(panel.itemOf(group, lane), panel.items - 1);
  let a = args.a.of(batch);
  T own[Rows][Width];
  [ForceUnroll]
  for (uint r = 0; r < Rows; r++) own[r] = panel.loadRow(a, panel.rowOf(lane, r));

  for (uint k = 0; k < panel.columns; k++) {
    if (panel.rowOf(lane, 0) == k) panel.show(own[0], k, lane);
    Real size = 0;
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) {
      if (panel.rowOf(lane, r) >= k && panel.rowOf(lane, r) < panel.rows) size = max(size, taxicab(own[r][0]));
    }
    let unit = unitFor(mergeTeam(Largest(size, 0), lane, panel.team).size);
    var products = Sums.identity();
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) {
      if (panel.rowOf(lane, r) > k && panel.rowOf(lane, r) < panel.rows) {
        own[r][0] = times(own[r][0], unit);
        [ForceUnroll]
        for (uint j = 0; j < Width; j++) products.values[j] = fma(conj(own[r][0]), own[r][j], products.values[j]);
      }
    }
    products = mergeTeam(products, lane, panel.team);
    GroupMemoryBarrierWithGroupSync();

    let h = Reflector(times(panel.seen(0, k, lane), unit), re(products.values[0]));
    if (exists && panel.rowOf(lane, 0) == 0) args.tau.of(batch)[k, 0] = h.tau;
    T v[Rows];
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) {
      let row = panel.rowOf(lane, r);
      let result = row < k ? own[r][0] : math::divide(row == k ? h.beta : own[r][0], row == k ? T(unit) : h.divisor);
      if (exists && row < panel.rows) a[row, k] = result;
      v[r] = row == k ? T(1) : result;
    }
    [ForceUnroll]
    for (uint j = 1; j < Width; j++) {
      let share = -conj(h.tau) * (panel.seen(j, k, lane) + math::divide(products.values[j], conj(h.divisor)));
      [ForceUnroll]
      for (uint r = 0; r < Rows; r++) {
        own[r][j - 1] = r > 0 || panel.rowOf(lane, 0) >= k ? fma(v[r], share, own[r][j]) : own[r][j];
      }
    }
  }
}
