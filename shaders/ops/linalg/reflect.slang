// c = Q c or Q^H c, where Q is the product of `count` reflectors. A team holds one column of c in its registers.
#include "ops/linalg/matrices.slang"

static const uint Rows = given::Rows;  // for each member

struct Args {
  InputMatrix v;
  InputMatrix tau;  // one column
  Matrix c;
  uint rows;
  uint count;
  uint items;  // columns in the whole batch
  Divisor columns;
  uint team;
  uint adjoint;
}

// A member's part of a reflector, as it is stored.
struct Stored {
  uint k;
  T tau;
  T v[Rows];

  [ForceInline]
  __init(uint batch, uint step, uint member) {
    k = args.adjoint != 0 ? step : args.count - 1 - step;
    tau = args.tau.of(batch)[k, 0];
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) v[r] = args.v.of(batch)[min(member + r * args.team, args.rows - 1), k];
  }
}

void kernel(uint group, uint lane) {
  let item = group * (GroupSize / args.team) + lane / args.team;
  let member = lane & (args.team - 1);
  var batch = min(item, args.items - 1);
  let column = args.columns.split(batch);
  let c = args.c.of(batch);
  T own[Rows];
  [ForceUnroll]
  for (uint r = 0; r < Rows; r++) own[r] = c[min(member + r * args.team, args.rows - 1), column];

  var next = Stored(batch, 0, member);
  for (uint step = 0; step < args.count; step++) {
    var h = next;
    next = Stored(batch, min(step + 1, args.count - 1), member);
    var sum = T(0);
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) {
      let row = member + r * args.team;
      if (row == h.k) h.v[r] = T(1);
      if (row - h.k < args.rows - h.k) sum = fma(conj(h.v[r]), own[r], sum);
    }
    let share = -(args.adjoint != 0 ? conj(h.tau) : h.tau) * total(sum, lane, args.team);
    [ForceUnroll]
    for (uint r = 0; r < Rows; r++) {
      if (member + r * args.team >= h.k) own[r] = fma(h.v[r], share, own[r]);
    }
  }
  [ForceUnroll]
  for (uint r = 0; r < Rows; r++) {
    if (item < args.items && member + r * args.team < args.rows) c[member + r * args.team, column] = own[r];
  }
}
