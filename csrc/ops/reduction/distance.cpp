// Distances between all pairs of rows, as reductions over broadcast inputs.
#include "generated/reduction/distance.h"

#include <ATen/ExpandUtils.h>

#include "kernels/copy.h"
#include "kernels/reduce.h"

namespace metalops::ops {
namespace {

using at::Tensor;

const Reducer& distance_reducer(double p) {
  static const Reducer kZero("cdist0", {.inputs = {"x", "y"}, .lift = "x - y == 0 ? 0 : 1"});
  static const Reducer kOne("cdist1", {.inputs = {"x", "y"}, .lift = "math::abs(x - y)"});
  static const Reducer kTwo("cdist2",
                            {.inputs = {"x", "y"}, .lift = "(x - y) * (x - y)", .finish = "math::sqrt(a.x)"});
  static const Reducer kLargest(
      "cdist_max", {.inputs = {"x", "y"}, .lift = "math::abs(x - y)", .merge = "math::maximum(a.x, b.x)"});
  static const Reducer kOther(
      "cdist",
      {.inputs = {"x", "y"}, .lift = "math::pow(math::abs(x - y), s0)", .finish = "math::pow(a.x, s1)"});
  return p == 0 ? kZero : p == 1 ? kOne : p == 2 ? kTwo : std::isinf(p) ? kLargest : kOther;
}

const Reducer& slope_reducer(double p) {
  const auto summing = [](const char* name, const char* lift) {
    return Reducer(name, {.inputs = {"x", "y", "grad", "distance"}, .lift = lift});
  };
  static const Reducer kTwo = summing("cdist2_backward", "distance == 0 ? T(0) : grad * (x - y) / distance");
  static const Reducer kLargest =
      summing("cdist_max_backward", "x == y || math::abs(x - y) != distance ? T(0) : x < y ? -grad : grad");
  static const Reducer kOther = summing("cdist_backward",
                                        "x == y || distance == 0 ? T(0) : (x < y ? -grad : grad) * "
                                        "math::pow(math::abs(x - y) / distance, s0 - 1)");
  return p == 2 ? kTwo : std::isinf(p) ? kLargest : kOther;
}

// [batch..., row of x1, row of x2, column]
at::DimVector pair_sizes(const Tensor& x1, const Tensor& x2, double p) {
  TORCH_CHECK(x1.dim() >= 2 && x2.dim() >= 2, "cdist only supports at least 2D tensors, X1 got: ", x1.dim(),
              "D, X2 got: ", x2.dim(), "D");
  TORCH_CHECK(x1.size(-1) == x2.size(-1), "X1 and X2 must have the same number of columns. X1: ", x1.size(-1),
              " X2: ", x2.size(-1));
  TORCH_CHECK(x1.dtype() == x2.dtype(), "cdist: expected X2 to be ", x1.dtype(), ", but got ", x2.dtype());
  TORCH_CHECK(p >= 0, "cdist only supports non-negative p values");
  return at::infer_size_dimvector(x1.unsqueeze(-2).sizes(), x2.unsqueeze(-3).sizes());
}

}  // namespace

Tensor cdist(const Tensor& x1, const Tensor& x2, double p, std::optional<int64_t>) {
  const at::DimVector sizes = pair_sizes(x1, x2, p);
  const size_t column = sizes.size() - 1;
  const Tensor out = new_tensor(c10::IntArrayRef(sizes).slice(0, column), x1.scalar_type());
  reduce(distance_reducer(p), out, {x1.unsqueeze(-2).expand(sizes), x2.unsqueeze(-3)}, DimMask().set(column),
         x1.scalar_type(), {p, 1 / p});
  return out;
}

Tensor cdist_backward(const Tensor& grad, const Tensor& x1, const Tensor& x2, double p, const Tensor& cdist) {
  const at::DimVector sizes = pair_sizes(x1, x2, p);
  at::DimVector kept(sizes);
  kept.erase(kept.end() - 2);
  Tensor out = new_tensor(kept, x1.scalar_type());
  if (p == 0) return out.zero_();
  const auto spread = [&](const Tensor& tensor, int64_t dim) { return tensor.unsqueeze(dim).expand(sizes); };
  reduce(slope_reducer(p), out, {spread(x1, -2), spread(x2, -3), spread(grad, -1), spread(cdist, -1)},
         DimMask().set(sizes.size() - 2), x1.scalar_type(), {p});
  return out;
}

}  // namespace metalops::ops
