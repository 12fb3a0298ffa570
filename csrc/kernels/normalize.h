// What the norms share. Mirrors shaders/kernels/normalize.slang.
#pragma once

#include "kernels/reduce.h"

namespace metalops {

// A tensor that a caller may leave out, made dense. It is undefined if it was left out.
at::Tensor dense_or_undefined(const std::optional<at::Tensor>& tensor);

// Raises unless each that is defined has `count` elements, and all have one dtype: the input's, or float32
// beside a half type. Returns that dtype.
c10::ScalarType check_parameters(const char* op, const at::Tensor& input, at::TensorList parameters,
                                 int64_t count);

// A saved statistic as the kernels read it: of the input's compute type, dense, and of these sizes.
at::Tensor as_statistic(const at::Tensor& saved, const at::Tensor& input, at::IntArrayRef sizes);

// The mean and the biased variance; or, given `eps`, the mean and rstd = 1 / sqrt(variance + eps).
void compute_statistics(const at::Tensor& mean, const at::Tensor& variance_or_rstd, const at::Tensor& input,
                        DimMask dims, std::optional<double> eps);

// The sums of dy and of dy (x - mean) rstd. Either may be undefined; without a mean, the first must be.
void sum_gradient(const at::Tensor& sum, const at::Tensor& moment, const at::Tensor& grad,
                  const at::Tensor& input, const at::Tensor& mean, const at::Tensor& rstd, DimMask dims);

// One launch of the shader, whose first lines explain the members. All tensors are dense.
struct Normalize {
  at::Tensor input;  // contiguous or channels-last
  int64_t batch, channels;
  int64_t groups = 0;  // none: a statistic for each channel, over the whole batch
  at::Tensor weight, bias, mean, variance_or_rstd;
  std::optional<double> eps;  // given if `variance_or_rstd` is a variance

  // The results, and `grad`, lie in memory as the input does.
  at::Tensor forward() const { return backward({}, {}, {}); }
  at::Tensor backward(const at::Tensor& grad, const at::Tensor& sum, const at::Tensor& moment) const;
};

}  // namespace metalops
