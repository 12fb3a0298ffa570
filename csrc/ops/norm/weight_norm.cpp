// Ops that rescale each slice along one dimension by its vector norm.
#include "generated/norm/weight_norm.h"

#include <ATen/ops/linalg_vector_norm.h>

#include "kernels/copy.h"
#include "kernels/map.h"
#include "kernels/reduce.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The sizes of a tensor that has one element for each slice of `self`.
at::DimVector per_slice(const Tensor& self, int64_t dim) {
  at::DimVector sizes(self.dim(), 1);
  const int64_t slices = self.size(dim);
  sizes[at::maybe_wrap_dim(dim, self.dim())] = slices;
  return sizes;
}

DimMask all_but(const Tensor& self, int64_t dim) {
  return DimMask(kAllDims).reset(at::maybe_wrap_dim(dim, self.dim()));
}

}  // namespace

std::tuple<Tensor, Tensor> weight_norm(const Tensor& v, const Tensor& g, int64_t dim) {
  static const Functor kScale("ops/norm/weight_norm", "WeightNorm", {"v", "g", "norm"});
  const Tensor norms = new_tensor(per_slice(v, dim), value_type(v.scalar_type()));
  const Tensor weight = new_tensor(v.sizes(), v.scalar_type());
  reduce(kLength, norms, v, all_but(v, dim), norms.scalar_type());
  map(pointwise(weight, {v, g.reshape(norms.sizes()), norms}, Result::Common), kScale);
  return {weight, norms.view(g.sizes())};
}

// With the direction u = v / norm: dg = sum(dw u), and dv = (dw - u dg) g / norm.
std::tuple<Tensor, Tensor> weight_norm_backward(const Tensor& grad, const Tensor& v, const Tensor& g,
                                                const Tensor& saved_norms, int64_t dim) {
  static const Functor kOfV("ops/norm/weight_norm", "WeightNormGradient", {"dw", "v", "along", "gain"});
  TORCH_CHECK(grad.sizes() == v.sizes(), "Expected a gradient of size ", v.sizes(), ", but got ",
              grad.sizes());
  const Tensor norms = saved_norms.reshape(per_slice(v, dim));
  const Tensor dots = new_tensor(norms.sizes(), value_type(v.scalar_type()));
  reduce(kDot, dots, {grad, v}, all_but(v, dim), dots.scalar_type());
  const Tensor of_g = dots.div(norms), of_v = new_tensor(v.sizes(), v.scalar_type());
  map(pointwise(of_v, {grad, v, of_g.div(norms), g.reshape(norms.sizes()).div(norms)}, Result::Common), kOfV);
  return {of_v, of_g.view(g.sizes()).to(g.scalar_type())};
}

void renorm(const Tensor& self, const at::Scalar& p, int64_t dim, const at::Scalar& maxnorm,
            const Tensor& out) {
  static const Functor kLimit("ops/norm/renorm", "Renorm", {"x", "norm"}, {"limit", "eps"});
  static const Functor kLimitComplex("ops/norm/renorm_complex", "Renorm", {"x", "norm"}, {"limit", "eps"});
  if (self.numel() == 0) return;
  at::DimVector others(self.dim());
  std::iota(others.begin(), others.end(), 0);
  others.erase(others.begin() + at::maybe_wrap_dim(dim, self.dim()));
  const Tensor norms = at::linalg_vector_norm(self, p, others, true, value_type(self.scalar_type()));
  map(pointwise(out, {self, norms}, Result::Common), self.is_complex() ? kLimitComplex : kLimit,
      {maxnorm, 1e-7});
}

}  // namespace metalops::ops
