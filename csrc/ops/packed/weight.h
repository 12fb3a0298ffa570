// A matrix whose elements stay packed, and its products. Mirrors shaders/ops/packed/weight.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include "runtime/dtype.h"
#include "runtime/launch.h"

namespace metalops::ops {

// What a weight unpacks to, and so what it is multiplied with.
constexpr DtypeSet kUnpackedDtypes = dtype_set(c10::kFloat, c10::kHalf, c10::kBFloat16);
// A lane takes this many of a weight's columns at a time.
constexpr int64_t kUnit = 32;

// The tensor, or a copy, that is contiguous and starts on a multiple of these bytes.
at::Tensor aligned(const at::Tensor& tensor, int64_t bytes);

// What becomes of a product's sums. Its tensors are contiguous, optional, and of the input's dtype.
struct Epilogue {
  c10::ScalarType dtype;
  at::Tensor scales = {}, biases = {};  // one for each column
};

struct PackedWeight {
  // x transpose(weight), for x of [m, columns].
  at::Tensor linear(const at::Tensor& x, const Epilogue& epilogue) const;
  // x weight, for x of [m, rows].
  at::Tensor linear_backward(const at::Tensor& x) const;
  // Row i of x through each of the experts ids[i]: [m, ids for each row, n]. Here and below, `transposed` is
  // as in `linear`, and otherwise as in its backward.
  at::Tensor routed(const at::Tensor& x, const at::Tensor& ids, bool transposed) const;
  // Each expert takes the rows of x up to its end.
  at::Tensor grouped(const at::Tensor& x, const at::Tensor& ends, bool transposed) const;
  // For each range of the weight's rows, transpose(x) weight, for x of [rows, m].
  at::Tensor grouped_outer(const at::Tensor& x, const at::Tensor& ends) const;
  // Those rows, or all if `indices` is undefined. The columns must be whole packs of the dtype.
  at::Tensor unpack(const at::Tensor& indices, c10::ScalarType dtype) const;

  // Gives Format, and passes `weight`.
  void pass_to(Launch& launch) const;

  const char* shader;  // that defines the format
  const char* format;
  at::Tensor codes;
  int64_t experts, rows, columns, pitch;
  int64_t group_size = 1;
  at::Tensor scales = {}, scale_codes = {}, scale_levels = {}, scale_offset = {};
};

// Raises unless x is a matrix of floats with so many columns.
void check_input(const char* op, const at::Tensor& x, int64_t columns);

}  // namespace metalops::ops
