// output = functor(a, b, c, d) over lists of tensors. List 0 is the output, and the operands that are lists follow.
//
// Bit i of Listed: operand i is a list. Otherwise it is the entry's own number if i is `perEntry`, the element
// of `single` if i is `fromSingle`, and else numbers[i].
import lib.math;
import lib.memory;
#include "kernels/functor.slang"

typealias Single = given::Single;
static const uint Listed = given::Listed;

typealias T = Element.Value;

struct Settings {
  Scalar<Element> numbers[4];
  Input<Single> single;
  uint perEntry;
  uint fromSingle;
}

#include "kernels/tensor_table.slang"

struct Update : IUpdate {
  T numbers[4];

  [ForceInline]
  void apply(inout T x[Lists], bool inside) {
    var operands = numbers;
    [ForceUnroll]
    for (uint i = 0; i < 4; i++) {
      let earlier = Listed & ((1u << i) - 1);
      if ((Listed >> i & 1) != 0) operands[i] = x[(1 + (earlier & 1) + (earlier >> 1 & 1) + (earlier >> 2)) % Lists];
    }
    x[0] = makeFunctor(operands, {}).apply();
  }
}

void kernel(uint group, uint lane) {
  let entry = entryOf(group);
  let single = args.settings.single.loadOr(0, Single.decode(0)).to<T>();
  T numbers[4];
  [ForceUnroll]
  for (uint i = 0; i < 4; i++) {
    let number = i == args.settings.perEntry ? T.fromBits(entry.extra) : args.settings.numbers[i].value;
    numbers[i] = i == args.settings.fromSingle ? single : number;
  }
  updatePiece(Update(numbers), entry, group, lane);
}
