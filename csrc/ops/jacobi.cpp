// Singular values, and eigenvalues of Hermitian matrices. Mirrors shaders/linalg/jacobi.slang.
#include <ATen/ops/linalg_pinv_native.h>

#include <bit>

#include "generated/linalg.h"
#include "ops/complex.h"
#include "ops/linalg.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// Up to this side a matrix has one group, which takes many sweeps in a launch. A larger one takes a launch
// for each step.
constexpr int64_t kMaxSideInGroup = 64, kSweepsInLaunch = 16;
// About 10 are usual.
constexpr int64_t kMaxSweeps = 64;
// In a larger matrix a team grows until a member has this many rows.
constexpr int64_t kRowsPerMember = 4;

// A square matrix, padded with zeros to an even side, and the product of its rotations if that is wanted.
class Jacobi {
 public:
  Jacobi(const Tensor& square, bool with_vectors) : size_(square.size(1)), side_(round_up(size_, 2)) {
    work_ = new_matrices(square.size(0), (with_vectors ? 2 : 1) * side_, side_, square.scalar_type()).zero_();
    matrix().copy_(square);
    if (with_vectors) vectors().diagonal(0, 1, 2).fill_(1);
  }

  Tensor matrix() const { return block(work_, 0, size_, 0, size_); }
  Tensor vectors() const { return block(work_, side_, size_, 0, size_); }

  // `info` is left nonzero for a matrix that hasn't converged.
  void run(bool hermitian, const Tensor& info) const {
    const bool whole = side_ <= kMaxSideInGroup;
    const int64_t pairs = side_ / 2, group_size = group_size_for(side_ * side_);
    const int64_t team =
        whole ? std::min<int64_t>(group_size / std::bit_ceil<uint64_t>(pairs), 8)
              : std::min<int64_t>(std::bit_floor<uint64_t>(side_ / kRowsPerMember), group_size);
    const int64_t tiles = ceil_div(pairs * team, group_size), steps = (hermitian ? 2 : 1) * (side_ - 1);
    const int64_t sweeps = whole ? kSweepsInLaunch : 1, steps_in_launch = whole ? sweeps * steps : 1;
    const Tensor sines = new_matrices(work_.size(0), pairs, 1, work_.scalar_type());
    for (int64_t done = 0; done < kMaxSweeps; done += sweeps) {
      info.zero_();
      for (int64_t step = 0; step < steps; step += steps_in_launch) {
        MatrixLaunch("linalg/jacobi", work_.scalar_type())
            .updates(work_)
            .updates(sines)
            .write(info)
            .flag("Hermitian", hermitian)
            .u32(side_)
            .u32(work_.size(1))
            .u32(team)
            .divisor(tiles)
            .u32(step)
            .u32(steps_in_launch)
            .run(work_.size(0) * tiles, group_size);
      }
      if (!info.any().item<bool>()) return;
    }
  }

 private:
  int64_t size_, side_;
  Tensor work_;
};

Tensor columns_in_order(const Tensor& matrices, const Tensor& order) {
  return matrices.gather(2, order.unsqueeze(1).expand(matrices.sizes()));
}

// Columns that are orthogonal, longest first, as unit vectors. Those that are zero or noise complete the
// basis.
Tensor orthonormal(const Tensor& columns) {
  const Tensor tau = new_matrices(columns.size(0), columns.size(2), 1, columns.scalar_type());
  const Tensor basis = new_matrices(columns.size(0), columns.size(1), columns.size(2), columns.scalar_type());
  factor_qr(columns, tau);
  const Tensor lengths = columns.diagonal(0, 1, 2);
  basis.zero_().diagonal(0, 1, 2).copy_(lengths.sgn().add_(lengths.eq(0)));
  apply_reflectors(columns, tau, basis);
  return basis;
}

// a = u diag(s) v^H, for no more columns than rows. With a = Q R, Jacobi's method finds R^H W = v diag(s), so
// u = Q W. It converges faster on R^H than on a. Without vectors, u and v are undefined.
void tall_svd(const Tensor& a, const Tensor& u, const Tensor& s, const Tensor& v, const Tensor& info) {
  const int64_t batch = a.size(0), size = a.size(2);
  const Tensor magnitude = magnitude_of(a), tau = new_matrices(batch, size, 1, a.scalar_type());
  const Tensor factors = new_matrices(batch, a.size(1), size, a.scalar_type()).copy_(a).div_(magnitude);
  factor_qr(factors, tau);
  const Jacobi jacobi(factors.narrow(1, 0, size).triu().mH(), u.defined());
  jacobi.run(/*hermitian=*/false, info);
  const auto [lengths, order] = jacobi.matrix().norm(2, 1).sort(1, /*descending=*/true);
  s.copy_(lengths.mul_(magnitude.squeeze(2)));
  if (!u.defined()) return;
  v.copy_(orthonormal(columns_in_order(jacobi.matrix(), order)));
  block(fill_identity(u), 0, size, 0, size).copy_(columns_in_order(jacobi.vectors(), order));
  apply_reflectors(factors, tau, u);
}

}  // namespace

void svd(const Tensor& A, bool, bool compute_uv, const std::optional<std::string_view>&, const Tensor& U,
         const Tensor& S, const Tensor& Vh, const Tensor& info) {
  const Tensor a = batched_like(A, A), s = batched_columns(S).squeeze(2);
  const Tensor u = compute_uv ? batched(U) : Tensor(), v = compute_uv ? batched(Vh).mH() : Tensor();
  a.size(1) >= a.size(2) ? tall_svd(a, u, s, v, info) : tall_svd(a.mH(), v, s, u, info);
  constexpr int kNotFinite = -4;  // LAPACK's code, which PyTorch has a message for
  info.view(-1).masked_fill_(a.isnan().any({1, 2}), kNotFinite);
}

// PyTorch's own multiplies a conjugate view, which a TorchDispatchMode would leave unresolved.
Tensor pinv(const Tensor& self, const std::optional<Tensor>& atol, const std::optional<Tensor>& rtol,
            bool hermitian) {
  const c10::impl::LocalDispatchKeySet keys = c10::impl::tls_local_dispatch_key_set();
  const c10::impl::ForceDispatchKeyGuard resolving(keys.included_,
                                                   keys.excluded_.remove(c10::DispatchKey::Conjugate));
  return at::native::linalg_pinv(self, atol, rtol, hermitian);
}

// One triangle of `vectors` is the matrix.
void eigh(const Tensor& values, const Tensor& vectors, const Tensor& infos, bool upper, bool with_vectors) {
  const Tensor given = batched(vectors), a = upper ? given.triu() : given.tril();
  a.add_((upper ? given.triu(1) : given.tril(-1)).mH().resolve_conj());
  const Tensor magnitude = magnitude_of(a);
  const Jacobi jacobi(a.div_(magnitude), with_vectors);
  jacobi.run(/*hermitian=*/true, infos);
  const Tensor diagonal = jacobi.matrix().diagonal(0, 1, 2);
  const auto [sorted, order] = (a.is_complex() ? part(diagonal, 0) : diagonal).sort(1);
  batched_columns(values).copy_(sorted.unsqueeze(2).mul_(magnitude));
  if (with_vectors) given.copy_(columns_in_order(jacobi.vectors(), order));
}

}  // namespace metalops::ops
