// Activations that are more than one expression over their arguments.
#include "generated/activation.h"

#include "ops/copy.h"
#include "ops/map.h"

namespace metalops::ops {

void glu(at::TensorIteratorBase& iter, const at::Tensor&, int64_t, const at::Tensor&) {
  static const Functor kGlu("glu", {"value", "gate"}, {}, "value * math::sigmoid(gate)");
  map(iter, kGlu);
}

at::Tensor glu_backward(const at::Tensor& grad_output, const at::Tensor& self, int64_t dim) {
  static const Functor kOfValue("glu_backward", {"grad", "gate"}, {}, "grad * math::sigmoid(gate)");
  static const Functor kOfGate("glu_backward", {"grad", "value", "gate"}, {},
                               "(1 - math::sigmoid(gate)) * math::sigmoid(gate) * grad * value");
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

// As on CUDA, the buffer is empty: the backward pass needs only the input.
std::tuple<at::Tensor, at::Tensor> log_sigmoid_forward(const at::Tensor& self) {
  static const Functor kLogSigmoid("log_sigmoid", {"x"}, {}, "math::logSigmoid(x)");
  const auto iter = pointwise({}, {self}, Result::Common);
  map(iter, kLogSigmoid);
  return {iter.output(), new_tensor({0}, self.scalar_type())};
}

}  // namespace metalops::ops
