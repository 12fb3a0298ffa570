// Fills.
#include "generated/tensor/copy.h"

#include <ATen/ops/view_as_real.h>

#include "kernels/map.h"

namespace metalops::ops {

at::Tensor& fill_(at::Tensor& self, const at::Scalar& value) {
  if (self.scalar_type() == c10::kComplexDouble) {
    const auto number = value.toComplexDouble();
    const at::Tensor parts = at::view_as_real(self);
    parts.select(-1, 0).fill_(number.real());
    parts.select(-1, 1).fill_(number.imag());
    return self;
  }
  const uint64_t bits = element_bits(value, self.scalar_type());
  if (self.numel() == 0) return self;
  Layout layout(self.sizes(), {self.strides()});
  // Unlike other writes, a fill may be given an expanded tensor.
  for (Layout::Dim& dim : layout.dims) dim.size = dim.strides[0] ? dim.size : 1;
  layout.sort_by(0);
  layout.operands = 2;
  const c10::ScalarType type = bits_type(self.element_size());
  map(std::move(layout), {{type, Region(self).address}, {type, 0, bits}}, type, kIdentity);
  return self;
}

at::Tensor& fill_(at::Tensor& self, const at::Tensor& value) {
  TORCH_CHECK(value.dim() == 0, "fill_ only supports 0-dimension value tensor but got tensor with ",
              value.dim(), " dimensions.");
  if (value.device() != self.device()) return self.fill_(value.item());
  return self.copy_(self.is_alias_of(value) ? value.clone() : value);
}

at::Tensor& zero_(at::Tensor& self) {
  return ops::fill_(self, 0);
}

}  // namespace metalops::ops
