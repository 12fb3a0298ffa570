// The arithmetic of one hidden unit of an LSTM or a GRU, and its gradients.
import lib.index;
import lib.math;
import lib.memory;

typealias Element = given::Element;
static const bool Lstm = given::Lstm;

typealias T = Element.Value;
static const uint GateCount = Lstm ? 4 : 3;

// LSTM: the input, forget, cell and output gates. GRU: the reset, update and new gates, and the hidden part of the last.
typealias Gates = vector<T, 4>;

T sigmoidSlope(T y) { return y * (1 - y); }

Gates lstmGates(Gates sums) {
  return Gates(math::sigmoid(sums[0]), math::sigmoid(sums[1]), math::tanh(sums[2]), math::sigmoid(sums[3]));
}
T lstmCell(Gates gates, T oldCell) { return gates[1] * oldCell + gates[0] * gates[2]; }
T lstmState(Gates gates, T cell) { return gates[3] * math::tanh(cell); }

// The gradients of the gates' sums. `gradCell` goes in for the new cell, and comes out for the old.
Gates lstmGradients(Gates gates, T oldCell, T cell, T gradState, inout T gradCell) {
  let squashed = math::tanh(cell);
  let total = gradState * gates[3] * (1 - squashed * squashed) + gradCell;
  gradCell = total * gates[1];
  return Gates(total * gates[2] * sigmoidSlope(gates[0]), total * oldCell * sigmoidSlope(gates[1]),
               total * gates[0] * (1 - gates[2] * gates[2]), gradState * squashed * sigmoidSlope(gates[3]));
}

Gates gruGates(Gates ofInput, Gates ofState) {
  let reset = math::sigmoid(ofInput[0] + ofState[0]);
  return Gates(reset, math::sigmoid(ofInput[1] + ofState[1]), math::tanh(ofInput[2] + reset * ofState[2]), ofState[2]);
}
T gruState(Gates gates, T oldState) { return gates[2] + gates[1] * (oldState - gates[2]); }

// The gradients of the input's three parts, and of the new gate's hidden part. `grad` goes in for the new state, and comes
// out for the old, without what reaches it through the gates.
Gates gruGradients(Gates gates, T oldState, inout T grad) {
  let ofNew = grad * (1 - gates[1]) * (1 - gates[2] * gates[2]);
  let ofUpdate = grad * (oldState - gates[2]) * sigmoidSlope(gates[1]);
  grad *= gates[1];
  return Gates(ofNew * gates[3] * sigmoidSlope(gates[0]), ofUpdate, ofNew, ofNew * gates[0]);
}

// A place in contiguous tensors whose rows have blocks of `hidden` elements. An absent tensor holds zeros.
struct Unit {
  uint row;
  uint column;
  uint hidden;

  // A bias has one row for all, as if it had no blocks.
  uint index(uint block, uint blocks) { return (row * blocks + block) * hidden + column; }

  T get(Input<Element> tensor, uint block = 0, uint blocks = 1) { return tensor.loadOr(index(block, blocks), T(0)); }
  void set(Output<Element> tensor, T value, uint block = 0, uint blocks = 1) { tensor.store(index(block, blocks), value); }

  Gates getGates(Input<Element> tensor, uint blocks = GateCount) {
    var gates = Gates(0);
    [ForceUnroll]
    for (uint g = 0; g < GateCount; g++) gates[g] = get(tensor, g, blocks);
    return gates;
  }

  void setGates(Output<Element> tensor, Gates gates, uint blocks = GateCount) {
    [ForceUnroll]
    for (uint g = 0; g < GateCount; g++) set(tensor, gates[g], g, blocks);
  }
}
