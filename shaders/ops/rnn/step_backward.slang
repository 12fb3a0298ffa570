// The gradients of step.slang. The product brings the new state's gradient from the step after.
static const bool Backward = true;
#include "ops/rnn/product.slang"

struct Args {
  Output<Element> gradGates;
  Output<Element> gradHiddenGates;  // GRU only
  Output<Element> carried;          // from step to step: the gradient of an LSTM's cell, or what passes a GRU's gates by
  Input<Element> gates;
  Input<Element> cells;
  Input<Element> states;
  Input<Element> gradOutput;  // may be null
  Input<Element> gradFinal;   // of an LSTM's state, for the rows that end here; may be null
  Product product;
  uint batch;
  uint outputBlocks;
}

void kernel(uint group, uint lane) {
  Unit unit;
  let busy = args.product.place(group, lane, args.batch, unit);
  // Loaded first, so that they arrive during the product.
  var gates = unit.getGates(args.gates);
  let cell = unit.get(args.cells);
  let oldState = Lstm ? T(0) : unit.get(args.states);
  var carried = busy ? unit.get(args.carried.asInput) : T(0);
  var grad = unit.get(args.gradOutput, 0, args.outputBlocks) + (unit.row < args.product.rows ? T(0) : unit.get(args.gradFinal));
  grad += args.product.sums(group, lane, unit)[0];
  if (!busy) return;

  if (Lstm) {
    unit.setGates(args.gradGates, lstmGradients(gates, cell, lstmCell(gates, cell), grad, carried));
  } else {
    carried += grad;
    let gradients = gruGradients(Gates(gates.xyz, cell), oldState, carried);
    unit.setGates(args.gradGates, gradients);
    unit.setGates(args.gradHiddenGates, gradients.xyww);
  }
  unit.set(args.carried, carried);
}
