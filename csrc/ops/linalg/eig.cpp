// Eigenvalues and eigenvectors of general matrices: balancing, Hessenberg form, Schur form, back
// substitution.
#include "generated/linalg/eig.h"

#include <ATen/native/Resize.h>

#include "kernels/complex.h"
#include "kernels/copy.h"
#include "ops/linalg/matrices.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The iterations of a thread's loops in one launch, which bounds its time.
constexpr int64_t kIterationsInLaunch = 40000;
// The most that merging a value across a group takes, and a step's other overhead.
constexpr int64_t kIterationsToMerge = 40;
constexpr int64_t kBalancingSweeps = 8;
// Without finding an eigenvalue. Two are usual.
constexpr int64_t kMaxSweeps = 300;

// Returns D, as one column.
Tensor balance(const Tensor& a) {
  const int64_t size = a.size(1), total = kBalancingSweeps * std::max<int64_t>(size, 16);
  const int64_t steps = kIterationsInLaunch / (2 * (size / Launch::kGroupSize + kIterationsToMerge));
  const Tensor scales = new_matrices(a.size(0), size, 1, a.scalar_type()).fill_(1);
  for (int64_t first = 0; first < total; first += steps) {
    MatrixLaunch("ops/linalg/balance", a.scalar_type())
        .updates("a", a)
        .updates("scales", scales)
        .u32("size", size)
        .u32("firstStep", first)
        .u32("steps", std::min(steps, total - first))
        .run(a.size(0), group_size_for(size * size));
  }
  return scales;
}

// Here and below, `work` is a square matrix, and under it any rows that collect the transformations.
void reduce_to_hessenberg(const Tensor& work) {
  const int64_t size = work.size(2);
  const Tensor tau = new_matrices(work.size(0), 1, 1, work.scalar_type());
  for (int64_t next = 1; next + 1 < size; ++next) {
    const int64_t rest = size - next;
    const Tensor column = block(work, next, rest, next - 1, 1);
    factor_qr(column, tau);
    apply_reflectors(column, tau, block(work, next, rest, next, rest), /*adjoint=*/true);
    apply_reflectors_from_right(column, tau, work.narrow(2, next, rest));
  }
  work.narrow(1, 0, size).triu_(-1);
}

void reduce_to_schur(const Tensor& work) {
  const int64_t size = work.size(2);
  const Tensor progress = new_tensor({work.size(0), 3}, c10::kInt).zero_();
  while (true) {
    MatrixLaunch("ops/linalg/schur", work.scalar_type())
        .updates("work", work)
        .write("progress", progress)
        .u32("size", size)
        .u32("rows", work.size(1))
        .u32("steps", kIterationsInLaunch / (4 * size / Launch::kGroupSize + kIterationsToMerge))
        .run(work.size(0), group_size_for(size * size));
    const Tensor seen = progress.cpu();
    if (seen.select(1, 0).min().item<int64_t>() == size) return;
    TORCH_CHECK_LINALG(seen.select(1, 2).max().item<int64_t>() < kMaxSweeps,
                       "torch.linalg.eig: The algorithm failed to converge.");
  }
}

Tensor eigenvectors_of_triangle(const Tensor& triangle) {
  const int64_t batch = triangle.size(0), size = triangle.size(1);
  const Tensor vectors = new_matrices(batch, size, size, triangle.scalar_type()).zero_();
  check_iterations(size * (size / Launch::kGroupSize + 3));
  MatrixLaunch("ops/linalg/eigenvectors", triangle.scalar_type())
      .reads("triangle", triangle)
      .updates("vectors", vectors)
      .divisor("size", size)
      .run(batch * size, group_size_for(size * size));
  return vectors;
}

// A real matrix has real vectors for its real eigenvalues, and conjugate ones for each pair.
Tensor without_rounding_in_pairs(const Tensor& vectors, const Tensor& values) {
  const Tensor height = part(values, 1).unsqueeze(1);
  part(vectors, 1).masked_fill_(height.eq(0), 0);
  return vectors.roll(1, 2).conj_physical().where(height.lt(0), vectors);
}

// As LAPACK's: of length 1, with the largest element real.
Tensor normalized(const Tensor& vectors) {
  const Tensor largest = vectors.gather(1, vectors.abs().argmax(1, true)), turned = vectors.div(largest);
  return turned.div_(turned.norm(2, 1, true));
}

std::tuple<Tensor, Tensor> decompose(const char* name, const Tensor& self, bool with_vectors) {
  TORCH_CHECK(self.dim() >= 2, name, ": The input tensor A must have at least 2 dimensions.");
  TORCH_CHECK(self.size(-2) == self.size(-1), name, ": A must be batches of square matrices, but they are ",
              self.size(-2), " by ", self.size(-1), " matrices");
  const c10::ScalarType complex = c10::toComplexType(self.scalar_type());
  const Tensor values = new_tensor(self.sizes().slice(0, self.dim() - 1), complex);
  const Tensor vectors = with_vectors ? new_tensor(self.sizes(), complex).mT() : Tensor();
  if (self.numel() == 0) return {values, vectors};
  TORCH_CHECK(self.isfinite().all().item<bool>(), "torch.", name,
              ": input tensor should not contain infs or NaNs.");

  const Tensor given = batched_like(self, self);
  const int64_t size = given.size(1);
  Tensor work = new_matrices(given.size(0), (with_vectors ? 2 : 1) * size, size, self.scalar_type());
  const Tensor a = work.narrow(1, 0, size).copy_(given), scales = balance(a), magnitude = magnitude_of(a);
  a.div_(magnitude);
  if (with_vectors) fill_identity(work.narrow(1, size, size));
  reduce_to_hessenberg(work);
  reduce_to_schur(work);
  if (!self.is_complex()) reduce_to_schur(work = work.to(complex));

  const Tensor triangle = work.narrow(1, 0, size), diagonal = triangle.diagonal(0, 1, 2);
  batched_columns(values).copy_(diagonal.unsqueeze(2).mul(magnitude));
  if (with_vectors) {
    const Tensor found = work.narrow(1, size, size).bmm(eigenvectors_of_triangle(triangle)).mul_(scales);
    batched(vectors).copy_(
        normalized(self.is_complex() ? found : without_rounding_in_pairs(found, diagonal)));
  }
  return {values, vectors};
}

}  // namespace

std::tuple<Tensor, Tensor> eig(const Tensor& self) {
  return decompose("linalg.eig", self, true);
}

Tensor eigenvalues(const Tensor& self) {
  return std::get<0>(decompose("linalg.eigvals", self, false));
}

Tensor& eigenvalues(const Tensor& self, Tensor& out) {
  TORCH_CHECK(out.is_complex(),
              "torch.linalg.eigvals: Expected eigenvalues to be safely castable from a complex ",
              "dtype, but got eigenvalues with dtype ", out.scalar_type());
  const Tensor values = eigenvalues(self);
  at::native::resize_output(out, values.sizes());
  return out.copy_(values);
}

}  // namespace metalops::ops
