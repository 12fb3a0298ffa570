// One layer of an LSTM or a GRU over a whole sequence. Sequences are packed: a row for each step of each, in
// the order of time, with the longest sequences first in every step.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace metalops::ops {

using Tensors = std::vector<at::Tensor>;

struct RecurrentLayer {
  int64_t gates() const { return lstm ? 4 : 3; }
  int64_t states() const { return lstm ? 2 : 1; }
  int64_t weights() const { return 2 + 2 * biased + projected; }  // in each direction

  // The operands are the input, the first states as [direction, batch, width], and the weights in PyTorch's
  // order. Returns the output and the last states, and adds to `kept` what the gradients need.
  Tensors forward(at::TensorList operands, Tensors& kept) const;
  // The gradients of the operands that are `wanted`, from those of the results.
  Tensors backward(at::TensorList operands, at::TensorList kept, at::TensorList gradients,
                   const std::vector<bool>& wanted) const;

  bool lstm, biased, projected;
  int64_t directions;
  std::vector<int64_t> batch_sizes;
};

}  // namespace metalops::ops
