// The batched matrix product, for ops that are made of one. Mirrors shaders/kernels/matmul.slang.
#pragma once

#include <ATen/core/Tensor.h>

namespace metalops {

class Fusion;

// out = alpha a b + beta addend. The last two dimensions are the matrices, and one before them is a batch.
// The addend may be undefined. All but `out` broadcast over the batch, and the addend over the matrix too.
void multiply_matrices(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b,
                       const at::Tensor& addend = {}, const at::Scalar& beta = 1,
                       const at::Scalar& alpha = 1);

// Gives the sums of a b to the fusion. `out` is a view of its first result, and its shorter operands run
// along that one's dimension `line`, which is -1 or -2.
void multiply_matrices(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b, const Fusion& fusion,
                       int64_t line);

}  // namespace metalops
