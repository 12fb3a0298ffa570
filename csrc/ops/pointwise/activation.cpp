// Activations that are more than one expression over their arguments.
#include "generated/pointwise/activation.h"

#include "kernels/copy.h"
#include "kernels/map.h"

namespace metalops::ops {
namespace {

at::Tensor mapped(const Functor& functor, std::initializer_list<at::Tensor> inputs) {
  const auto iter = pointwise({}, inputs, Result::Common);
  map(iter, functor);
  return iter.output();
}

}  // namespace

// The meta function's iterator borrows views that are gone by now.
void glu(at::TensorIteratorBase&, const at::Tensor& self, int64_t dim, const at::Tensor& out) {
  static const Functor kGlu("ops/pointwise/activation", "Glu", {"value", "gate"});
  const int64_t half = self.size(dim) / 2;
  map(pointwise(out, {self.narrow(dim, 0, half), self.narrow(dim, half, half)}, Result::Common), kGlu);
}

at::Tensor glu_backward(const at::Tensor& grad_output, const at::Tensor& self, int64_t dim) {
  static const Functor kOfValue("ops/pointwise/activation", "GluValueGradient", {"grad", "gate"});
  static const Functor kOfGate("ops/pointwise/activation", "GluGateGradient", {"grad", "value", "gate"});
  TORCH_CHECK(self.dim() > 0, "glu does not support 0-dimensional tensors");
  const int64_t half = self.size(dim) / 2;
  TORCH_CHECK(self.size(dim) % 2 == 0, "Halving dimension must be even, but dimension ", dim, " is size ",
              self.size(dim));
  const at::Tensor value = self.narrow(dim, 0, half), gate = self.narrow(dim, half, half);
  TORCH_CHECK(grad_output.sizes() == value.sizes(), "glu_backward: expected grad_output of size ",
              value.sizes(), ", but got ", grad_output.sizes());
  const at::Tensor grad = new_tensor(self.sizes(), self.scalar_type());
  map(pointwise(grad.narrow(dim, 0, half), {grad_output, gate}, Result::Common), kOfValue);
  map(pointwise(grad.narrow(dim, half, half), {grad_output, value, gate}, Result::Common), kOfGate);
  return grad;
}

std::tuple<at::Tensor, at::Tensor> prelu_backward(const at::Tensor& grad_output, const at::Tensor& self,
                                                  const at::Tensor& weight) {
  static const Functor kOfInput("ops/pointwise/activation", "PreluInputGradient", {"grad", "x", "weight"});
  static const Functor kOfWeight("ops/pointwise/activation", "PreluWeightGradient", {"grad", "x"});
  return {mapped(kOfInput, {grad_output, self, weight}), mapped(kOfWeight, {grad_output, self})};
}

// As on CUDA, the buffer is empty: the backward pass needs only the input.
std::tuple<at::Tensor, at::Tensor> log_sigmoid_forward(const at::Tensor& self) {
  static const Functor kLogSigmoid("ops/pointwise/activation", "LogSigmoid", {"x"});
  return {mapped(kLogSigmoid, {self}), new_tensor({0}, self.scalar_type())};
}

}  // namespace metalops::ops
