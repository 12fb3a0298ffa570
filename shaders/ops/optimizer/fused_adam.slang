// One step of Adam or AdamW. Stores says whether gradients are unscaled, and Lists whether it is AMSGrad.
import ops.optimizer.control;

typealias Wide = given::Wide;  // Element's compute type

typealias T = Wide.Value;

static const uint Parameter = 0;
static const uint Gradient = 1;
static const uint Mean = 2;
static const uint Square = 3;
static const uint GreatestSquare = 4;

struct Beta {
  Scalar<Wide> value;
  Scalar<Wide> complement;
  Scalar<Wide> logarithm;

  // 1 - beta^steps, without cancellation.
  T correction(T steps) { return -math::expm1(steps * logarithm.value); }
}

struct Settings {
  StepControl<Wide> control;
  Beta first;
  Beta second;
  Scalar<Wide> epsilon;
  Scalar<Wide> decay;
  uint decoupled;
  uint maximize;
}

#include "kernels/tensor_table.slang"

struct Update : IUpdate {
  T scale;
  T kept;  // of the parameter
  T stepSize;
  T inverseRoot;  // of the second correction

  [ForceInline]
  void apply(inout T x[Lists], bool inside) {
    let parameter = x[Parameter];
    var gradient = x[Gradient];
    if ((Stores >> Gradient & 1) != 0) gradient = math::divide(gradient, scale);
    x[Gradient] = gradient;
    if (args.settings.maximize != 0) gradient = -gradient;
    let decay = args.settings.decay.value;
    if (args.settings.decoupled == 0 && decay != 0) gradient += parameter * decay;

    let mean = math::lerp(x[Mean], gradient, args.settings.first.complement.value);
    var square = args.settings.second.value.value * x[Square] + args.settings.second.complement.value * gradient * gradient;
    x[Mean] = mean;
    x[Square] = square;
    if (Lists > GreatestSquare) {
      square = math::maximum(square, x[GreatestSquare % Lists]);
      x[GreatestSquare % Lists] = square;
    }
    let denominator = math::sqrt(square) * inverseRoot + args.settings.epsilon.value;
    x[Parameter] = parameter * kept - math::divide(stepSize * mean, denominator);
  }
}

void kernel(uint group, uint lane) {
  let control = args.settings.control;
  if (control.skips) return;
  let entry = entryOf(group);
  let steps = T(entry.stepCount[0].load(0));
  let kept = args.settings.decoupled != 0 ? 1 - control.rate * args.settings.decay.value : 1;
  let stepSize = math::divide(control.rate, args.settings.first.correction(steps));
  let inverseRoot = math::rsqrt(args.settings.second.correction(steps));
  updatePiece(Update(T(control.scale), kept, stepSize, inverseRoot), entry, group, lane);
}
