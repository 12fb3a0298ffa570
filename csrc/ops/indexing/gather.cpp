// Ops that read through indices.
#include "generated/indexing/gather.h"

#include <ATen/WrapDimUtilsMulti.h>
#include <ATen/ops/empty_like.h>

#include "kernels/copy.h"
#include "kernels/indexed.h"

namespace metalops::ops {

at::Tensor index_select(const at::Tensor& self, int64_t dim, const at::Tensor& index) {
  static const IndexRule kRule{{Fault::Type::Index, "index_select: index out of range in self"}};
  dim = c10::maybe_wrap_dim(dim, self.dim());
  TORCH_CHECK_INDEX(index.dim() <= 1, "index_select(): Index is supposed to be a vector");
  TORCH_CHECK_INDEX(self.dim() > 0 || index.numel() == 1,
                    "index_select(): Index to scalar can have only 1 value, got ", index.numel(),
                    " value(s)");
  check_index_dtype("index_select", index);
  TORCH_CHECK(self.dim() == 0 || self.size(dim) > 0 || index.numel() == 0,
              "index_select(): self indexing axis dim should be positive");
  at::DimVector sizes(self.sizes());
  if (self.dim()) sizes[dim] = index.numel();
  const at::Tensor out = new_tensor(sizes, self.scalar_type());
  Indexed::slices(out, self, dim, index, kRule).gather();
  return out;
}

void gather(const at::Tensor& self, int64_t dim, const at::Tensor& index, bool, const at::Tensor& out) {
  static const IndexRule kRule{{Fault::Type::Runtime, "gather: index out of bounds"}};
  if (index.numel())
    Indexed::elements(out, self, c10::maybe_wrap_dim(dim, self.dim()), index, kRule).gather();
}

at::Tensor take(const at::Tensor& self, const at::Tensor& index) {
  static const IndexRule kRule{{Fault::Type::Index, "take: index out of range"}, true};
  TORCH_CHECK(index.scalar_type() == c10::kLong, "take(): Expected a long tensor for index, but got ",
              index.scalar_type());
  const at::Tensor out = new_tensor(index.sizes(), self.scalar_type());
  Indexed::flat(out, self.contiguous(), index, kRule).gather();
  return out;
}

at::Tensor flip(const at::Tensor& self, at::IntArrayRef dims) {
  static const IndexRule kNoIndices{{Fault::Type::Index, "flip: index out of range"}};
  const auto flipped = at::dim_list_to_bitset(dims, self.dim());
  at::DimVector strides(self.strides());
  int64_t start = 0;
  for (int64_t d = 0; d < self.dim(); ++d) {
    if (!flipped[d]) continue;
    start += (self.size(d) - 1) * strides[d];
    strides[d] = -strides[d];
  }
  Indexed reversed(at::empty_like(self), self, strides, {}, kNoIndices);
  reversed.start = start;
  reversed.gather();
  return reversed.plain;
}

}  // namespace metalops::ops
