// Singular values, and the pseudo-inverse.
#include "generated/linalg/svd.h"

#include <ATen/ops/linalg_pinv_native.h>

#include "ops/linalg/jacobi.h"

namespace metalops::ops {
namespace {

using at::Tensor;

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

}  // namespace metalops::ops
