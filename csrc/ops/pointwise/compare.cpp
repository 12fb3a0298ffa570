// Ops that choose by a mask, the bounds of `clamp`, and `equal`.
#include "generated/pointwise/compare.h"

#include <ATen/ExpandUtils.h>
#include <ATen/ScalarOps.h>
#include <ATen/ops/imag.h>

#include "compat/ops.h"
#include "kernels/assertion.h"
#include "kernels/copy.h"
#include "kernels/map.h"

namespace metalops::ops {
namespace {

const Functor kWhere("ops/pointwise/where", "Where", {"condition", "self", "other"});

void fill_where(at::Tensor self, at::Tensor mask, const at::Tensor& value) {
  TORCH_CHECK(mask.scalar_type() == c10::kBool,
              "masked_fill_ only supports boolean masks, but got mask with dtype ", mask.dtype());
  mask = at::Tensor(*at::expand_inplace(self, mask, "masked_fill_"));
  if (warn_if_expanded("masked_fill_", self)) {
    for (int64_t d = 0; d < self.dim(); ++d) {
      if (self.stride(d) != 0 || self.size(d) < 2) continue;
      self = self.narrow(d, 0, 1);
      mask = mask.any(d, true);
    }
  }
  const auto iter = at::TensorIteratorConfig()
                        .check_all_same_dtype(false)
                        .resize_outputs(false)
                        .allow_cpu_scalars(true)
                        .add_output(self)
                        .add_const_input(mask)
                        .add_const_input(value)
                        .add_const_input(self)
                        .build();
  map(iter, self.scalar_type(), kWhere);
}

// The nearest value of `dtype`, unless that would change the clamp's result.
at::Scalar saturated(const at::Scalar& bound, c10::ScalarType dtype, bool is_lower) {
  if (!compat::kClampSaturatesBounds || !c10::isIntegralType(dtype, false) || dtype == c10::kLong)
    return bound;
  const int64_t count = int64_t{1} << 8 * c10::elementSize(dtype), value = bound.toLong();
  const int64_t lowest = c10::isSignedType(dtype) ? -count / 2 : 0, highest = lowest + count - 1;
  TORCH_CHECK(is_lower ? value <= highest : value >= lowest, "clamp: the ", is_lower ? "lower" : "upper",
              " bound ", value, " is outside the range of ", dtype);
  return std::clamp(value, lowest, highest);
}

}  // namespace

at::Scalar lower_bound(const at::Scalar& number, at::ScalarType dtype) {
  return saturated(number, dtype, true);
}

at::Scalar upper_bound(const at::Scalar& number, at::ScalarType dtype) {
  return saturated(number, dtype, false);
}

void where(at::TensorIterator& iter) {
  map(iter, iter.dtype(0), kWhere);
}

at::Tensor& masked_fill_(at::Tensor& self, const at::Tensor& mask, const at::Scalar& value) {
  fill_where(self, mask, at::detail::scalar_tensor_static(value, self.scalar_type(), c10::kCPU));
  return self;
}

at::Tensor& masked_fill_(at::Tensor& self, const at::Tensor& mask, const at::Tensor& value) {
  TORCH_CHECK(value.dim() == 0,
              "masked_fill_ only supports a 0-dimensional value tensor, but got tensor with ", value.dim(),
              " dimension(s).");
  if (value.is_complex() && !self.is_complex() && self.scalar_type() != c10::kBool) {
    static const Fault kNotReal{Fault::Type::Runtime,
                                "masked_fill: a complex value cannot fill a real tensor"};
    if (value.is_cpu()) return ops::masked_fill_(self, mask, value.item());
    require_nonzero(at::imag(value).eq(0), kNotReal);
  }
  fill_where(self, mask, value);
  return self;
}

bool equal(const at::Tensor& self, const at::Tensor& other) {
  TORCH_CHECK(self.device() == other.device(),
              "Cannot compare two tensors on different devices. Got: ", self.device(), " and ",
              other.device());
  return self.sizes() == other.sizes() && self.eq(other).all().item<bool>();
}

}  // namespace metalops::ops
