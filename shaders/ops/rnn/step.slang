// One step of an LSTM or a GRU over a batch: the product of the old state and its weights, then the cells.
static const bool Backward = false;
#include "ops/rnn/product.slang"

struct Args {
  Output<Element> gates;  // come in as the input's part of their sums
  Output<Element> output;
  Output<Element> cells;  // LSTM: the old cell, which is only read. GRU: the new gate's hidden part
  Input<Element> states;  // GRU: the old state
  Input<Element> bias;    // may be null
  // The first `continuing` rows go on to the next step, and the others end here. The states' are null if they are yet to
  // be projected.
  Output<Element> nextStates;
  Output<Element> finalStates;
  Output<Element> nextCells;
  Output<Element> finalCells;
  Product product;
  uint batch;
  uint continuing;
  uint outputBlocks;
}

void kernel(uint group, uint lane) {
  Unit unit;
  let busy = args.product.place(group, lane, args.batch, unit);
  // Loaded first, so that they arrive during the product.
  let ofInput = busy ? unit.getGates(args.gates.asInput) : Gates(0);
  let bias = unit.getGates(args.bias, 0);
  let old = unit.get(Lstm ? args.cells.asInput : args.states);
  let ofState = args.product.sums(group, lane, unit) + bias;
  if (!busy) return;

  let gates = Lstm ? lstmGates(ofInput + ofState) : gruGates(ofInput, ofState);
  let cell = lstmCell(gates, old);
  let state = Lstm ? lstmState(gates, cell) : gruState(gates, old);
  let continues = unit.row < args.continuing;
  unit.setGates(args.gates, gates);
  unit.set(args.output, state, 0, args.outputBlocks);
  unit.set(!Lstm ? args.cells : continues ? args.nextCells : args.finalCells, Lstm ? cell : gates[3]);
  if (!args.finalStates.isNull) unit.set(continues ? args.nextStates : args.finalStates, state);
}
