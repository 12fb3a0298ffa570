// Matrix products.
#include "generated/matmul/matmul.h"

#include <ATen/ExpandUtils.h>

#include "kernels/copy.h"
#include "kernels/matmul.h"

namespace metalops::ops {

void mm(const at::Tensor& self, const at::Tensor& mat2, const at::Tensor& out) {
  multiply_matrices(out, self, mat2);
}

void addmm(const at::Tensor& self, const at::Tensor& mat1, const at::Tensor& mat2, const at::Scalar& beta,
           const at::Scalar& alpha, const at::Tensor& out) {
  TORCH_CHECK(at::is_expandable_to(self.sizes(), out.sizes()), "The size of the added tensor ", self.sizes(),
              " must broadcast to the size of the product ", out.sizes());
  multiply_matrices(out, mat1, mat2, self, beta, alpha);
}

void addmv(const at::Tensor& self, const at::Tensor& mat, const at::Tensor& vec, const at::Scalar& beta,
           const at::Scalar& alpha, const at::Tensor& out) {
  multiply_matrices(out.unsqueeze(-1), mat, vec.unsqueeze(-1), self.unsqueeze(-1), beta, alpha);
}

at::Tensor dot(const at::Tensor& self, const at::Tensor& other) {
  TORCH_CHECK(self.dim() == 1 && other.dim() == 1, "1D tensors expected, but got ", self.dim(), "D and ",
              other.dim(), "D tensors");
  TORCH_CHECK(self.numel() == other.numel(), "inconsistent tensor size, expected tensor [", self.numel(),
              "] and src [", other.numel(), "] to have the same number of elements");
  const at::Tensor out = new_tensor({}, self.scalar_type());
  multiply_matrices(out.view({1, 1}), self.unsqueeze(0), other.unsqueeze(1));
  return out;
}

at::Tensor vdot(const at::Tensor& self, const at::Tensor& other) {
  return ops::dot(self.conj(), other);
}

}  // namespace metalops::ops
