// The 1-, 2- or infinity-norm of each tensor in a list, in two passes. In the first, each group reduces its piece
// into the partials, from the entry's `extra` on. In the Final one, the entries are the outputs, and the high word
// of `extra` counts their partials.
import lib.math;
import lib.memory;

typealias Partial = given::Partial;
static const bool Final = given::Final;

typealias T = Partial.Value;

struct Settings {
  Input<Partial> partialsIn;
  Output<Partial> partialsOut;
  uint64_t order;  // 0 for infinity
}

#include "kernels/tensor_table.slang"

static const uint StateBytes = sizeof(T);
#include "lib/team.slang"

T combine(T a, T b) { return args.settings.order == 0 ? math::maximum(a, b) : a + b; }

struct Combined : IState {
  T value;

  static Combined identity() { return { 0 }; }
  Combined merge(Combined other) { return { combine(value, other.value) }; }
}

T reducePiece(Entry entry, uint group, uint lane) {
  Pack<Element> packs[Unroll];
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) packs[u] = loadPack(entry, entry.list(0), packStart(entry, group, lane, u));
  var total = T(0);
  [ForceUnroll]
  for (uint u = 0; u < Unroll; u++) {
    [ForceUnroll]
    for (uint i = 0; i < Width; i++) {
      let x = packStart(entry, group, lane, u) + i < entry.count ? packs[u].get(i).to<T>() : T(0);
      total = combine(total, args.settings.order == 2 ? x * x : math::abs(x));
    }
  }
  return total;
}

void kernel(uint group, uint lane) {
  let entry = entryOf(group);
  var total = T(0);
  if (Final) {
    for (var i = lane; i < uint(entry.extra >> 32); i += GroupSize) {
      total = combine(total, args.settings.partialsIn.load(uint(entry.extra) + i));
    }
  } else {
    total = reducePiece(entry, group, lane);
  }
  total = mergeTeam(Combined(total), lane, GroupSize).value;
  if (lane != 0) return;
  if (Final) entry.outputs[outputsBefore(0)].store(0, args.settings.order == 2 ? math::sqrt(total) : total);
  else args.settings.partialsOut.store(uint(entry.extra) + group - entry.firstGroup, total);
}
