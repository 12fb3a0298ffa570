// One step of SGD. Stores says whether gradients are unscaled, and Lists whether there is momentum.
import ops.optimizer.control;

typealias Wide = given::Wide;  // Element's compute type

typealias T = Element.Value;

static const uint Parameter = 0;
static const uint Gradient = 1;
static const uint Velocity = 2;

struct Settings {
  StepControl<Wide> control;
  Scalar<Element> decay;
  Scalar<Element> momentum;
  Scalar<Element> undamped;
  uint nesterov;
  uint maximize;
  uint64_t isFirstStep;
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
    if (Lists > Velocity) {
      let carried = settings.momentum.value * x[Velocity % Lists] + settings.undamped.value * gradient;
      let velocity = settings.isFirstStep != 0 ? gradient : carried;
      x[Velocity % Lists] = velocity;
      gradient = settings.nesterov != 0 ? gradient + settings.momentum.value * velocity : velocity;
    }
    x[Parameter] -= rate * gradient;
  }
}

void kernel(uint group, uint lane) {
  let control = args.settings.control;
  if (!control.skips) updatePiece(Update(T(control.scale), control.rate), entryOf(group), group, lane);
}
