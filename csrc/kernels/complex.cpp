#include "kernels/complex.h"

#include <ATen/ops/imag.h>
#include <ATen/ops/real.h>
#include <ATen/ops/view_as_real.h>

#include "kernels/copy.h"
#include "kernels/map.h"
#include "kernels/matmul.h"

namespace metalops {
namespace {

// The memory of a conjugate view.
at::Tensor unconjugated(const at::Tensor& tensor) {
  return tensor.is_conj() ? tensor.conj() : tensor;
}

bool has_dense_rows(const at::Tensor& matrix) {
  return matrix.stride(-1) == 1 || matrix.size(-1) == 1;
}

// [..., n] as the real [..., 2n]: a view if its rows are dense.
at::Tensor interleaved(const at::Tensor& matrix) {
  return at::view_as_real(matrix).flatten(-2);
}

// Each row of `b` twice: as it is, which the real part of an element of `a` multiplies, and times i, for the
// imaginary part. `conjugate` makes that -i.
at::Tensor with_turned_rows(const at::Tensor& b, bool conjugate, const at::Scalar& alpha) {
  static const Functor kTurn("kernels/functors/scale_parts", "ScaleParts", {"z"}, {"re", "im", "swap"});
  const at::Tensor scaled = alpha.equal(1) ? b : b.resolve_conj().mul(alpha);
  at::DimVector sizes(b.sizes());
  sizes.insert(sizes.end() - 1, 2);
  const at::Tensor rows = new_tensor(sizes, b.scalar_type()), stored = unconjugated(scaled);
  const int imag = scaled.is_conj() ? -1 : 1, turn = conjugate ? -1 : 1;
  const DisjointWrites disjoint(rows);
  map(pointwise(rows.select(-2, 0), {stored}, Result::Common), kTurn, {1, imag, 0});
  map(pointwise(rows.select(-2, 1), {stored}, Result::Common), kTurn, {-turn * imag, turn, 1});
  return rows.flatten(-3, -2);
}

}  // namespace

at::Tensor memory_of(const at::Tensor& tensor) {
  if (!tensor.is_conj() && !tensor.is_neg()) return tensor;
  const at::Tensor plain = tensor.alias();
  plain._set_conj(false);
  plain._set_neg(false);
  return plain;
}

at::Tensor part(const at::Tensor& tensor, int which) {
  return which ? at::imag(tensor) : at::real(tensor);
}

double part(const c10::Scalar& number, int which) {
  return which ? number.toComplexDouble().imag() : number.toComplexDouble().real();
}

// One real product of [m, 2k] and [2k, 2n], with no more multiplications than the definition has.
void multiply_complex_matrices(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b,
                               const at::Tensor& addend, const at::Scalar& beta, const at::Scalar& alpha) {
  const at::Tensor added = addend.defined() && !beta.equal(0) ? addend.expand(out.sizes()) : at::Tensor();
  // `b` is copied twice over, and `a` and the output once unless their rows are dense.
  const auto copied = [](const at::Tensor& product, const at::Tensor& left, const at::Tensor& right) {
    return 2 * right.numel() + !has_dense_rows(left) * left.numel() +
           !has_dense_rows(product) * product.numel();
  };
  if (copied(out.mT(), b.mT(), a.mT()) < copied(out, a, b))
    return multiply_complex_matrices(out.mT(), b.mT(), a.mT(), added.defined() ? added.mT() : added, beta,
                                     alpha);

  const bool direct = has_dense_rows(out) && !out.is_conj();
  const at::Tensor product = direct ? out : new_tensor(out.sizes(), out.scalar_type());
  const bool real_alpha = part(alpha, 1) == 0, real_beta = part(beta, 1) == 0;
  const at::Tensor right = interleaved(with_turned_rows(b, a.is_conj(), real_alpha ? 1 : alpha));
  const at::Tensor sum = added.defined()
                             ? interleaved(real_beta ? added.resolve_conj() : added.resolve_conj().mul(beta))
                             : added;
  multiply_matrices(interleaved(product), interleaved(unconjugated(a)), right, sum,
                    real_beta ? part(beta, 0) : 1, real_alpha ? part(alpha, 0) : 1);
  if (!direct) out.copy_(product);
}

}  // namespace metalops
