// The element-wise part of an LSTM or GRU cell, and with Backward its gradients. A thread takes one hidden unit.
// The workspace keeps, in blocks of `hidden`:
//
//   LSTM: the input, forget, cell and output gates
//   GRU: the reset, update and new gates, the old state, and the hidden part of the new gate
#include "ops/rnn/cells.slang"

static const bool Backward = given::Backward;

struct Args {
  Output<Element> outputs[3];
  Input<Element> inputs[5];
  uint count;
  Divisor hidden;
}

// The gates' parts from the input (0) or the hidden state (1), with their bias.
[ForceInline]
Gates parts(Unit unit, uint source) { return unit.getGates(args.inputs[source]) + unit.getGates(args.inputs[3 + source], 0); }

// inputs: input gates, hidden gates, cell, two biases. outputs: state, cell, workspace.
void lstm(Unit unit) {
  let gates = lstmGates(parts(unit, 0) + parts(unit, 1));
  let cell = lstmCell(gates, unit.get(args.inputs[2]));
  unit.set(args.outputs[0], lstmState(gates, cell));
  unit.set(args.outputs[1], cell);
  unit.setGates(args.outputs[2], gates);
}

// inputs: the gradients of the state and the cell, the old and new cell, workspace. outputs: those of the gates and the old cell.
void lstmBackward(Unit unit) {
  var gradCell = unit.get(args.inputs[1]);
  unit.setGates(args.outputs[0], lstmGradients(unit.getGates(args.inputs[4]), unit.get(args.inputs[2]), unit.get(args.inputs[3]),
                                               unit.get(args.inputs[0]), gradCell));
  unit.set(args.outputs[1], gradCell);
}

// inputs: input gates, hidden gates, state, two biases. outputs: state, workspace.
void gru(Unit unit) {
  let gates = gruGates(parts(unit, 0), parts(unit, 1));
  let state = unit.get(args.inputs[2]);
  unit.set(args.outputs[0], gruState(gates, state));
  unit.setGates(args.outputs[1], gates, 5);
  unit.set(args.outputs[1], state, 3, 5);
  unit.set(args.outputs[1], gates[3], 4, 5);
}

// inputs: the state's gradient, workspace. outputs: those of the input gates, the hidden gates and the old state.
void gruBackward(Unit unit) {
  var grad = unit.get(args.inputs[0]);
  let gates = Gates(unit.getGates(args.inputs[1], 5).xyz, unit.get(args.inputs[1], 4, 5));
  let gradients = gruGradients(gates, unit.get(args.inputs[1], 3, 5), grad);
  unit.setGates(args.outputs[0], gradients);
  unit.setGates(args.outputs[1], gradients.xyww);
  unit.set(args.outputs[2], grad);
}

void kernel(uint group, uint lane) {
  var row = group * GroupSize + lane;
  if (row >= args.count) return;
  let column = args.hidden.split(row);
  let unit = Unit(row, column, args.hidden.value);
  if (Lstm && !Backward) lstm(unit);
  if (Lstm && Backward) lstmBackward(unit);
  if (!Lstm && !Backward) gru(unit);
  if (!Lstm && Backward) gruBackward(unit);
}
