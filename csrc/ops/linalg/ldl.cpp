// The LDL factorisation, and solving with it.
#include "generated/linalg/ldl.h"

#include "ops/linalg/matrices.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// Up to this side, one launch makes a whole LDL factorisation.
constexpr int64_t kMaxLdlSide = 64;

}  // namespace

// PyTorch passes the lower triangle, with zeros above it.
void ldl_factor(const Tensor& LD, const Tensor& pivots, const Tensor& info, bool, bool hermitian) {
  const Tensor a = batched(LD), below = a.tril(-1);
  const int64_t size = a.size(1), step = size <= kMaxLdlSide ? size : 1;
  const Tensor update = new_matrices(a.size(0), size, 4, a.scalar_type());
  a.add_(hermitian ? below.mH().resolve_conj() : below.mT());
  pivots.zero_();
  info.zero_();
  for (int64_t next = step; next <= size; next += step) {
    MatrixLaunch("ops/linalg/ldl", a.scalar_type())
        .updates("a", a)
        .updates("update", update)
        .write("pivots", pivots)
        .write("info", info)
        .u32("size", size)
        .u32("first", next - step)
        .u32("last", next)
        .u32("hermitian", hermitian)
        .run(a.size(0), group_size_for(size * size));
    const int64_t rest = size - next;
    subtract_product(block(a, next, rest, next, rest), block(update, next, rest, 0, 2),
                     block(update, next, rest, 2, 2).mT());
  }
  a.tril_();
}

void ldl_solve(const Tensor& LD, const Tensor& pivots, const Tensor& result, bool, bool hermitian) {
  static const Fault kFault{Fault::Type::Runtime,
                            "ldl_solve: the pivots are not those of an LDL factorisation"};
  if (result.numel() == 0) return;
  const Tensor factors = batched_like(LD, result), b = batched(result);
  const Tensor swaps = batched_like(pivots.unsqueeze(-1), result).to(c10::kInt).contiguous();
  const int64_t size = b.size(1);
  check_iterations(size * (size / Launch::kGroupSize + 76));
  MatrixLaunch("ops/linalg/ldl_solve", b.scalar_type())
      .reads("factors", factors)
      .updates("b", b)
      .read("pivots", swaps)
      .fault(&kFault)
      .u32("size", size)
      .divisor("columns", b.size(2))
      .u32("hermitian", hermitian)
      .run(b.size(0) * b.size(2), group_size_for(size * size));
}

}  // namespace metalops::ops
