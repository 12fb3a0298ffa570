// Cholesky's factorisation, and solving with it.
#include "generated/linalg/cholesky.h"

#include "kernels/copy.h"
#include "ops/linalg/matrices.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// `offset` is the row at which `a` starts in its matrix.
void factor_cholesky(const Tensor& a, const Tensor& info, int64_t offset) {
  const int64_t size = a.size(1);
  if (size <= kMaxSide) {
    return MatrixLaunch("ops/linalg/cholesky", a.scalar_type())
        .updates("a", a)
        .write("info", info)
        .u32("size", size)
        .u32("offset", offset)
        .run(a.size(0), group_size_for(size * size));
  }
  const int64_t half = first_half(size), rest = size - half;
  const Tensor top = block(a, 0, half, 0, half), side = block(a, half, rest, 0, half);
  const Tensor bottom = block(a, half, rest, half, rest);
  factor_cholesky(top, info, offset);
  solve_triangle(top, Triangle::Lower, side.mH());
  subtract_product(bottom, side, side.mH());
  factor_cholesky(bottom, info, offset + half);
}

void solve_with_cholesky(const Tensor& factor, bool upper, const Tensor& b) {
  const Tensor lower = upper ? factor.mH() : factor;
  solve_triangle(lower, Triangle::Lower, b);
  solve_triangle(lower.mH(), Triangle::Upper, b);
}

}  // namespace

// PyTorch clears the other triangle afterwards.
void cholesky(const Tensor& input, const Tensor& info, bool upper) {
  factor_cholesky(batched(upper ? input.mT() : input), info.zero_(), 0);
}

Tensor cholesky_solve(const Tensor& self, const Tensor& A, bool upper) {
  const Tensor result = new_tensor(self.mT().sizes(), self.scalar_type()).mT().copy_(self);
  solve_with_cholesky(batched_like(A, result), upper, batched(result));
  return result;
}

Tensor& cholesky_inverse(Tensor& result, Tensor& infos, bool upper) {
  if (result.numel() == 0) return result;
  const Tensor inverse = batched(result), factor = inverse.clone();
  solve_with_cholesky(factor, upper, fill_identity(inverse));
  inverse.copy_(inverse.add(inverse.mH().resolve_conj()).mul_(0.5));  // exactly Hermitian, as the CPU's is
  const auto [singular, row] = factor.diagonal(0, 1, 2).eq(0).max(1);
  infos.view(-1).copy_(row.add_(1).mul_(singular));
  return result;
}

}  // namespace metalops::ops
