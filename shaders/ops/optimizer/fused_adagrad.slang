// One step of Adagrad. Stores says whether gradients are unscaled.
import ops.optimizer.control;

typealias Wide = given::Wide;  // Element's compute type

typealias T = Element.Value;

static const uint Parameter = 0;
static const uint Gradient = 1;
static const uint SumOfSquares = 2;

struct Settings {
  StepControl<Wide> control;
  Scalar<Wide> rateDecay;
  Scalar<Wide> decay;
  Scalar<Wide> epsilon;
  uint64_t maximize;
}

#include "kernels/tensor_table.slang"

struct Update : IUpdate {
  T scale;
  T rate;

  [ForceInline]
  void apply(inout T x[Lists], bool inside) {
    let settings = args.settings;
    if ((Stores >> Gradient & 1) != 0) x[Gradient] = math::divide(x[Gradient], scale);
    var gradient = settings.maximize != 0 ? -x[Gradient] : x[Gradient];
    if (settings.decay.value != 0) gradient += settings.decay.value * x[Parameter];
    x[SumOfSquares] += gradient * gradient;
    x[Parameter] -= math::divide(rate * gradient, math::sqrt(x[SumOfSquares]) + settings.epsilon.value);
  }
}

void kernel(uint group, uint lane) {
  let control = args.settings.control;
  if (control.skips) return;
  let entry = entryOf(group);
  let steps = T(entry.stepCount[0].load(0));
  let rate = math::divide(control.rate, 1 + (steps - 1) * args.settings.rateDecay.value);
  updatePiece(Update(T(control.scale), rate), entry, group, lane);
}
