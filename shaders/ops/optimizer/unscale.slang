// Multiplies a list of gradients by `factor`, and notes whether any was infinite or NaN.
import lib.math;
import lib.memory;

typealias T = Element.Value;

struct Settings {
  Output<F32> foundInf;
  Input<F32> factor;
}

#include "kernels/tensor_table.slang"

struct Update : IUpdate {
  T factor;

  [ForceInline]
  void apply(inout T x[Lists], bool inside) {
    if (inside && !math::isFinite(x[0])) args.settings.foundInf.store(0, 1.0);
    x[0] *= factor;
  }
}

void kernel(uint group, uint lane) { updatePiece(Update(T(args.settings.factor.load(0))), entryOf(group), group, lane); }
