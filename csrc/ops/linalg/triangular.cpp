// Solving with a triangular matrix.
#include "generated/linalg/triangular.h"

#include <ATen/native/TransposeType.h>

#include <bit>

#include "kernels/complex.h"
#include "ops/linalg/matrices.h"

namespace metalops::ops {

using at::Tensor;

void solve_triangle(const Tensor& a, Triangle triangle, const Tensor& b, bool unit) {
  if (b.numel() == 0) return;
  const int64_t size = a.size(1), columns = b.size(2);
  const bool upper = triangle == Triangle::Upper;
  if (size <= kMaxSide) {
    const uint64_t team = std::bit_ceil<uint64_t>(size), items = b.size(0) * columns;
    return MatrixLaunch("ops/linalg/triangular", b.scalar_type())
        .reads("a", a)
        .updates("b", b)
        .u32("size", size)
        .u32("items", items)
        .divisor("columns", columns)
        .u32("teamShift", std::countr_zero(team))
        .u32("upper", upper)
        .u32("unit", unit)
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

}  // namespace metalops::ops
