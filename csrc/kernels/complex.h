// What ops need to take complex numbers. Kernels compute in them through shaders/lib/complex.
//
// Under a TorchDispatchMode, the ops that we call don't get their conjugate views resolved for them. Only
// copies and matrix products may be given one.
#pragma once

#include <ATen/core/Tensor.h>

namespace metalops {

// The memory of `tensor`, without the negation or conjugation that it may put off.
at::Tensor memory_of(const at::Tensor& tensor);

// The real (0) or imaginary (1) part. A tensor's is a view.
at::Tensor part(const at::Tensor& tensor, int which);
double part(const c10::Scalar& number, int which);

// Kernels that move bits take elements of up to 8 bytes.
inline bool moves_by_parts(const at::Tensor& tensor) {
  return tensor.scalar_type() == c10::kComplexDouble;
}

// `multiply_matrices` of complex tensors, which may be conjugate views.
void multiply_complex_matrices(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b,
                               const at::Tensor& addend, const at::Scalar& beta, const at::Scalar& alpha);

}  // namespace metalops
