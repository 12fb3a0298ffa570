// A matrix whose elements stay packed, and its products. Mirrors shaders/ops/packed/weight.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include "kernels/fusion.h"
#include "runtime/dtype.h"
#include "runtime/launch.h"

namespace metalops::ops {

// What a weight unpacks to, and so what it is multiplied with.
constexpr DtypeSet kUnpackedDtypes = dtype_set(c10::kFloat, c10::kHalf, c10::kBFloat16);
// A lane takes up to this many of a weight's columns at a time.
constexpr int64_t kUnit = 32;
// Up to this many rows of x, the weight is streamed past them.
constexpr int64_t kMaxVectorRows = 8;

// What becomes of a product's sums. Its tensors are contiguous, optional, and of the input's dtype.
struct Epilogue {
  c10::ScalarType dtype;
  at::Tensor scales = {}, biases = {};  // one for each column
  const Fusion* fusion = nullptr;       // which then has the results
};

// What a product of few rows may do besides. Each tensor is optional.
struct Extras {
  // The rows of x are first divided by their root mean square, and multiplied by this.
  at::Tensor gain = {};
  double eps = 0;
  // The codes of a second weight, like the first. A fusion gets the sums of both.
  at::Tensor twin = {};
};

struct PackedWeight {
  // x transpose(weight), for x of [m, columns].
  at::Tensor linear(const at::Tensor& x, const Epilogue& epilogue, const Extras& extras = {}) const;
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
  int64_t unit = kUnit;
};

// A matrix of whole elements, or several. A last pack that sticks out of a row meets zeros.
PackedWeight elements_of(const at::Tensor& matrix, const char* format);
PackedWeight dense(const at::Tensor& matrix);
// `blocks` is [rows, bytes], with the experts first if its rank is 3.
PackedWeight gguf_weight(const at::Tensor& blocks, int64_t type, int64_t rank = 2);

// Raises unless x is a matrix of floats with so many columns.
void check_input(const char* op, const at::Tensor& x, int64_t columns);

}  // namespace metalops::ops
