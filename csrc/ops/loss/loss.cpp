// Losses that compare element by element. For the stubs, PyTorch's host code does the reduction.
#include "generated/loss/loss.h"

#include <ATen/core/Reduction.h>

#include "compat/ops.h"
#include "kernels/map.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// PyTorch's host code leaves this check to the kernel.
void map_floats(const char* op, const at::TensorIteratorBase& iter, const Functor& functor,
                c10::ArrayRef<c10::Scalar> scalars = {}) {
  const c10::ScalarType dtype = compute_dtype(iter);
  TORCH_CHECK_NOT_IMPLEMENTED(c10::isFloatingType(dtype), '"', op, "\" not implemented for '", dtype, "'");
  map(iter, functor, scalars);
}

// The target, in the input's shape: they may differ by dimensions of size 1.
Tensor matching_target(const Tensor& self, const Tensor& target) {
  TORCH_CHECK(self.dtype() == target.dtype(), "Found dtype ", target.scalar_type(), " but expected ",
              self.scalar_type());
  return target.sizes() == self.sizes() ? target
                                        : target.squeeze().expand_as(self.squeeze()).reshape(self.sizes());
}

Tensor weighted(const Tensor& values, const std::optional<Tensor>& weight) {
  return weight && weight->defined() ? values.mul_(*weight) : values;
}

}  // namespace

void mse(at::TensorIteratorBase& iter) {
  static const Functor kLoss("ops/loss/mse_loss", "MseLoss", {"x", "target"});
  map_floats("mse_loss", iter, kLoss);
}

void mse_backward(at::TensorIterator& iter, const at::Scalar& scale) {
  static const Functor kGradient("ops/loss/mse_loss", "MseGradient", {"x", "target", "grad"}, {"scale"});
  map(iter, kGradient, {scale});
}

void smooth_l1(at::TensorIteratorBase& iter, double beta) {
  static const Functor kLoss("ops/loss/smooth_l1_loss", "SmoothL1Loss", {"x", "target"}, {"beta"});
  map_floats("smooth_l1_loss", iter, kLoss, {beta});
}

void smooth_l1_backward(at::TensorIterator& iter, const at::Scalar& scale, double beta) {
  static const Functor kGradient("ops/loss/smooth_l1_loss", "SmoothL1Gradient", {"x", "target", "grad"},
                                 {"scale", "beta"});
  if (c10::isFloatingType(iter.dtype())) return map(iter, kGradient, {scale, beta});
  if (compat::kSmoothL1BackwardDividesIntegers) {
    const auto width = static_cast<int64_t>(beta);
    TORCH_CHECK(width > 0, "smooth_l1_loss_backward: beta must be at least 1 for integers");
    const at::Tensor gap = (iter.input(0) - iter.input(1)).clamp_(-width, width);
    iter.output().copy_(gap.div_(width, "trunc") * iter.input(2) * scale.toLong());
    return;
  }
  // As on the CPU, integers truncate the scale and the result, but not beta.
  map(iter, properties().float64 ? at::kDouble : at::kFloat, kGradient, {scale.toLong(), beta});
}

void huber(at::TensorIterator& iter, double delta) {
  static const Functor kLoss("ops/loss/huber_loss", "HuberLoss", {"x", "target"}, {"delta"});
  map_floats("huber_loss", iter, kLoss, {delta});
}

void huber_backward(at::TensorIterator& iter, const at::Scalar& scale, double delta) {
  static const Functor kGradient("ops/loss/huber_loss", "HuberGradient", {"x", "target", "grad"},
                                 {"scale", "delta"});
  map_floats("huber_loss_backward", iter, kGradient, {scale, delta});
}

Tensor binary_cross_entropy(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight,
                            int64_t reduction) {
  static const Fault kNotProbability{
      Fault::Type::Runtime,
      "binary_cross_entropy: all elements of input and target should be between 0 and 1"};
  static const Functor kLoss("ops/loss/binary_cross_entropy", "BinaryCrossEntropy", {"x", "target"}, {},
                             {.fault = &kNotProbability});
  const auto iter = pointwise({}, {self, matching_target(self, target)}, Result::Common);
  map(iter, kLoss);
  const Tensor losses = weighted(iter.output(), weight);
  return reduction == at::Reduction::Mean  ? losses.mean()
         : reduction == at::Reduction::Sum ? losses.sum()
                                           : losses;
}

Tensor binary_cross_entropy_backward(const Tensor& grad, const Tensor& self, const Tensor& target,
                                     const std::optional<Tensor>& weight, int64_t reduction) {
  static const Functor kGradient("ops/loss/binary_cross_entropy", "BinaryCrossEntropyGradient",
                                 {"x", "target", "grad"}, {"count"});
  const auto iter = pointwise({}, {self, matching_target(self, target), grad}, Result::Common);
  map(iter, kGradient, {reduction == at::Reduction::Mean ? self.numel() : 1});
  return weighted(iter.output(), weight);
}

}  // namespace metalops::ops
