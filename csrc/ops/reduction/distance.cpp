// Distances between all pairs of rows, as reductions over broadcast inputs.
#include "generated/reduction/distance.h"

#include <ATen/ExpandUtils.h>

#include "kernels/copy.h"
#include "kernels/reduce.h"

namespace metalops::ops {
namespace {

using at::Tensor;

const Reducer& distance_reducer(double p) {
  static const Reducer kZero("ops/reduction/distance", "Distance0", {"x", "y"});
  static const Reducer kOne("ops/reduction/distance", "Distance1", {"x", "y"});
  static const Reducer kTwo("ops/reduction/distance", "Distance2", {"x", "y"});
  static const Reducer kLargest("ops/reduction/distance", "DistanceMax", {"x", "y"});
  static const Reducer kOther("ops/reduction/distance", "DistanceP", {"x", "y"}, {"p", "inverseP"});
  return p == 0 ? kZero : p == 1 ? kOne : p == 2 ? kTwo : std::isinf(p) ? kLargest : kOther;
}

const Reducer& gradient_reducer(double p) {
  static const Reducer kTwo("ops/reduction/distance", "Distance2Gradient", {"x", "y", "grad", "distance"});
  static const Reducer kLargest("ops/reduction/distance", "DistanceMaxGradient",
                                {"x", "y", "grad", "distance"});
  static const Reducer kOther("ops/reduction/distance", "DistancePGradient", {"x", "y", "grad", "distance"},
                              {"p"});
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
  const auto broadcast = [&](const Tensor& tensor, int64_t dim) {
    return tensor.unsqueeze(dim).expand(sizes);
  };
  reduce(gradient_reducer(p), out,
         {broadcast(x1, -2), broadcast(x2, -3), broadcast(grad, -1), broadcast(cdist, -1)},
         DimMask().set(sizes.size() - 2), x1.scalar_type(), {p});
  return out;
}

}  // namespace metalops::ops
