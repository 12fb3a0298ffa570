// The element-wise part of an LSTM or GRU cell, and with Backward its gradients. A thread takes one hidden unit.
// All tensors are contiguous; an absent one is null. The workspace keeps, in blocks of `hidden`:
//
//   LSTM: the input, forget, cell and output gates
//   GRU: the reset, update and new gates, the old state, and the hidden part of the new gate
import lib.index;
import lib.math;
import lib.memory;

typealias Element = given::Element;
static const bool Lstm = given::Lstm;
static const bool Backward = given::Backward;

typealias T = Element.Value;

struct Args {
  Output<Element> outputs[3];
  Input<Element> inputs[5];
  uint count;
  Divisor hidden;
}

struct Unit {
  uint row;
  uint column;

  // Of a tensor whose rows have `blocks` blocks; a bias has one row for all, as if it had none.
  uint index(uint block, uint blocks) { return (row * blocks + block) * args.hidden.value + column; }

  T get(Input<Element> tensor, uint block = 0, uint blocks = 1) {
    return tensor.loadOr(index(block, blocks), T(0));
  }
  void set(Output<Element> tensor, T value, uint block = 0, uint blocks = 1) { tensor.store(index(block, blocks), value); }

  // A gate's part from the input (0) or the hidden state (1), with its bias.
  [ForceInline]
  T part(uint source, uint gate) {
    return get(args.inputs[source], gate, Lstm ? 4 : 3) + get(args.inputs[3 + source], gate, 0);
  }
}

T sigmoidSlope(T y) { return y * (1 - y); }

// inputs: input gates, hidden gates, cell, two biases. outputs: state, cell, workspace.
void lstm(Unit unit) {
  T gates[4];
  [ForceUnroll]
  for (uint g = 0; g < 4; g++) gates[g] = unit.part(0, g) + unit.part(1, g);
  let oldCell = unit.get(args.inputs[2]);
  [ForceUnroll]
  for (uint g = 0; g < 4; g++) {
    gates[g] = g == 2 ? math::tanh(gates[g]) : math::sigmoid(gates[g]);
    unit.set(args.outputs[2], gates[g], g, 4);
  }
  let cell = gates[1] * oldCell + gates[0] * gates[2];
  unit.set(args.outputs[0], gates[3] * math::tanh(cell));
  unit.set(args.outputs[1], cell);
}

// inputs: the gradients of the state and the cell, the old and new cell, workspace. outputs: those of the gates and the old cell.
void lstmBackward(Unit unit) {
  T gates[4];
  [ForceUnroll]
  for (uint g = 0; g < 4; g++) gates[g] = unit.get(args.inputs[4], g, 4);
  let gradState = unit.get(args.inputs[0]);
  let oldCell = unit.get(args.inputs[2]);
  let squashed = math::tanh(unit.get(args.inputs[3]));
  let gradCell = gradState * gates[3] * (1 - squashed * squashed) + unit.get(args.inputs[1]);
  unit.set(args.outputs[0], gradCell * gates[2] * sigmoidSlope(gates[0]), 0, 4);
  unit.set(args.outputs[0], gradCell * oldCell * sigmoidSlope(gates[1]), 1, 4);
  unit.set(args.outputs[0], gradCell * gates[0] * (1 - gates[2] * gates[2]), 2, 4);
  unit.set(args.outputs[0], gradState * squashed * sigmoidSlope(gates[3]), 3, 4);
  unit.set(args.outputs[1], gradCell * gates[1]);
}

// inputs: input gates, hidden gates, state, two biases. outputs: state, workspace.
void gru(Unit unit) {
  let reset = math::sigmoid(unit.part(0, 0) + unit.part(1, 0));
  let update = math::sigmoid(unit.part(0, 1) + unit.part(1, 1));
  let hiddenPart = unit.part(1, 2);
  let fresh = math::tanh(unit.part(0, 2) + reset * hiddenPart);
  let state = unit.get(args.inputs[2]);
  T kept[5] = { reset, update, fresh, state, hiddenPart };
  unit.set(args.outputs[0], fresh + update * (state - fresh));
  [ForceUnroll]
  for (uint k = 0; k < 5; k++) unit.set(args.outputs[1], kept[k], k, 5);
}

// inputs: the state's gradient, workspace. outputs: those of the input gates, the hidden gates and the old state.
void gruBackward(Unit unit) {
  let grad = unit.get(args.inputs[0]);
  let reset = unit.get(args.inputs[1], 0, 5);
  let update = unit.get(args.inputs[1], 1, 5);
  let fresh = unit.get(args.inputs[1], 2, 5);
  let gradFresh = grad * (1 - update) * (1 - fresh * fresh);
  let gradUpdate = grad * (unit.get(args.inputs[1], 3, 5) - fresh) * sigmoidSlope(update);
  let gradReset = gradFresh * unit.get(args.inputs[1], 4, 5) * sigmoidSlope(reset);
  [ForceUnroll]
  for (uint source = 0; source < 2; source++) {
    unit.set(args.outputs[source], gradReset, 0, 3);
    unit.set(args.outputs[source], gradUpdate, 1, 3);
    unit.set(args.outputs[source], source == 0 ? gradFresh : gradFresh * reset, 2, 3);
  }
  unit.set(args.outputs[2], grad * update);
}

void kernel(uint group, uint lane) {
  var row = group * GroupSize + lane;
  if (row >= args.count) return;
  let column = args.hidden.split(row);
  let unit = Unit(row, column);
  if (Lstm && !Backward) lstm(unit);
  if (Lstm && Backward) lstmBackward(unit);
  if (!Lstm && !Backward) gru(unit);
  if (!Lstm && Backward) gruBackward(unit);
}
