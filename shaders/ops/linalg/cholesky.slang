// a = L L^H, for a panel that starts on the diagonal at row `offset` of its matrix. A tall one has several teams. Each
// factors the triangle on top for itself, and has some of the rows below.
#include "ops/linalg/matrices.slang"
#include "ops/linalg/panel.slang"

struct Args {
  Matrix a;
  Matrix triangle;  // gets the top: it is `a`, unless other teams have yet to read that
  Output<I32> info;
  Panel panel;
  uint offset;
  Divisor teams;  // for one matrix
}

void kernel(uint group, uint lane) {
  let panel = args.panel;
  let item = panel.itemOf(group, lane);
  var batch = min(item, panel.items - 1);
  let number = args.teams.split(batch);
  let member = panel.rowOf(lane, 0);
  let row = member < Width ? member : member + number * (panel.team - Width);
  let stores = item < panel.items && row < panel.rows && (member >= Width || number == 0);
  let output = member < Width ? args.triangle.of(batch) : args.a.of(batch);

  var own = panel.loadRow(args.a.of(batch), row);
  uint failed = 0;
  for (uint k = 0; k < panel.columns; k++) {
    if (member >= k && member < Width) shown[k % 2][panel.teamOf(lane)][member - k] = conj(own[0]);
    GroupMemoryBarrierWithGroupSync();
    let diagonal = re(panel.seen(0, k, lane));
    if (failed == 0 && !(diagonal > 0)) failed = args.offset + k + 1;
    let root = math::sqrt(diagonal);
    let inverse = math::divide(Real(1), root);
    let result = times(own[0], inverse);
    if (stores && row >= k) output[row, k] = row == k ? T(root) : result;
    let share = times(result, -inverse);
    [ForceUnroll]
    for (uint j = 1; j < Width; j++) own[j - 1] = fma(share, panel.seen(j, k, lane), own[j]);
  }
  if (stores && row == 0 && args.info.load(batch) == 0) args.info.store(batch, failed);
}
