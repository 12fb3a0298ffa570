// The helpers of the factorisations, triangular solves, and Cholesky's factorisation.
#include "ops/linalg.h"

#include <ATen/native/TransposeType.h>

#include <bit>

#include "generated/linalg.h"
#include "ops/complex.h"
#include "ops/copy.h"
#include "ops/map.h"
#include "ops/matmul.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The side of the largest triangle that is solved or factored in one launch.
constexpr int64_t kMaxSide = 64;
constexpr int64_t kSmallGroup = 64, kMaxElementsForSmallGroup = 16 * 16;

// `offset` is the row at which `a` starts in its matrix.
void factor_cholesky(const Tensor& a, const Tensor& info, int64_t offset) {
  const int64_t size = a.size(1);
  if (size <= kMaxSide) {
    return MatrixLaunch("linalg/cholesky", a.scalar_type())
        .updates(a)
        .write(info)
        .u32(size)
        .u32(offset)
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

MatrixLaunch::MatrixLaunch(const char* shader, c10::ScalarType dtype) : Launch(shader) {
  type("Element", dtype).type("Part", c10::toRealValueType(dtype));
}

MatrixLaunch& MatrixLaunch::describe(const Tensor& matrices) {
  const auto stride = [&](int64_t dim) { return matrices.size(dim) > 1 ? matrices.stride(dim) : 0; };
  u32(stride(1)).u32(stride(2)).u32(matrices.is_conj()).u32(stride(0));
  return *this;
}

int64_t group_size_for(int64_t elements) {
  return elements <= kMaxElementsForSmallGroup ? kSmallGroup : Launch::kGroupSize;
}

void check_turns(int64_t turns) {
  TORCH_CHECK(
      turns < 60000 || properties().kind != gpu::Kind::Software,
      "metalops: this matrix is too large for a software driver, which would cut a kernel's loops short");
}

int64_t first_half(int64_t size) {
  return std::bit_floor<uint64_t>(size - 1);
}

Tensor batched(const Tensor& matrices) {
  const int64_t batch = c10::multiply_integers(matrices.sizes().slice(0, matrices.dim() - 2));
  return matrices.view({batch, matrices.size(-2), matrices.size(-1)});
}

Tensor batched_columns(const Tensor& vectors) {
  return batched(vectors.unsqueeze(-1));
}

Tensor batched_like(const Tensor& matrices, const Tensor& like) {
  at::DimVector sizes(like.sizes().slice(0, like.dim() - 2));
  const int64_t batch = c10::multiply_integers(sizes);
  sizes.append({matrices.size(-2), matrices.size(-1)});
  return matrices.expand(sizes).reshape({batch, matrices.size(-2), matrices.size(-1)});
}

Tensor new_matrices(int64_t batch, int64_t rows, int64_t columns, c10::ScalarType dtype) {
  return new_tensor({batch, columns, rows}, dtype).mT();
}

const Tensor& fill_identity(const Tensor& matrices) {
  matrices.zero_().diagonal(0, -2, -1).fill_(1);
  return matrices;
}

Tensor magnitude_of(const Tensor& matrices) {
  static const Functor kPowerOfTwo("power_of_two", {"x"}, {},
                                   "T.fromBits(sizeof(T) == 4 ? max(x.toBits() >> 23, 1) << 23 : "
                                   "max(x.toBits() >> 52, 1) << 52)");
  const Tensor largest = matrices.abs().amax({1, 2}, true);
  map(pointwise(largest, {largest}, Result::Common), kPowerOfTwo);
  return largest;
}

void subtract_product(const Tensor& c, const Tensor& a, const Tensor& b) {
  multiply_matrices(c, a, b, c, 1, -1);
}

void solve_triangle(const Tensor& a, Triangle triangle, const Tensor& b, bool unit) {
  if (b.numel() == 0) return;
  const int64_t size = a.size(1), columns = b.size(2);
  const bool upper = triangle == Triangle::Upper;
  if (size <= kMaxSide) {
    const uint64_t team = std::bit_ceil<uint64_t>(size), items = b.size(0) * columns;
    return MatrixLaunch("linalg/triangular", b.scalar_type())
        .reads(a)
        .updates(b)
        .u32(size)
        .u32(items)
        .divisor(columns)
        .u32(std::countr_zero(team))
        .u32(upper)
        .u32(unit)
        .run_threads(items * team);
  }
  // The rows that depend on no others come first.
  const int64_t half = first_half(size);
  const int64_t early = upper ? half : 0, earlier = upper ? size - half : half;
  const int64_t late = upper ? 0 : half, later = size - earlier;
  solve_triangle(block(a, early, earlier, early, earlier), triangle, b.narrow(1, early, earlier), unit);
  subtract_product(b.narrow(1, late, later), block(a, late, later, early, earlier),
                   b.narrow(1, early, earlier));
  solve_triangle(block(a, late, later, late, later), triangle, b.narrow(1, late, later), unit);
}

// The flags speak of memory as LAPACK would read it: column by column, neither conjugated nor negated.
void triangular_solve(const Tensor& A, const Tensor& B, bool left, bool upper,
                      at::native::TransposeType transpose, bool unitriangular) {
  using enum at::native::TransposeType;
  const Tensor stored = batched_like(memory_of(A.stride(-1) == 1 ? A.mT() : A), B), b = batched(memory_of(B));
  const Tensor a = transpose == ConjTranspose ? stored.conj() : stored;
  // X A = B is A^T X^T = B^T.
  const bool turned = (transpose != NoTranspose) == left;
  solve_triangle(turned ? a.mT() : a, upper != turned ? Triangle::Upper : Triangle::Lower, left ? b : b.mT(),
                 unitriangular);
}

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
