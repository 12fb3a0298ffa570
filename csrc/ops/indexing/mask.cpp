// Ops that select or scatter the elements that a mask picks. Mirrors shaders/ops/indexing/nonzero.slang.
#include "generated/indexing/mask.h"

#include <ATen/ExpandUtils.h>
#include <ATen/MemoryOverlap.h>

#include "kernels/copy.h"
#include "kernels/indexed.h"

namespace metalops::ops {
namespace {

// In row-major order, how many elements up to and including each one are nonzero.
at::Tensor running_count(const at::Tensor& self) {
  return self.to(c10::kBool).reshape({self.numel()}).cumsum(0, c10::kInt);
}

// Writes the coordinates of as many of the nonzero elements as `out` has rows.
at::Tensor write_coordinates(const at::Tensor& out, const at::Tensor& counts, c10::IntArrayRef sizes) {
  if (out.numel() == 0) return out;
  Launch launch("ops/indexing/nonzero");
  launch.constant("Rank", sizes.size())
      .write("output", out)
      .read("counts", counts)
      .u32("elements", counts.numel())
      .u32("rows", out.size(0));
  for (const int64_t size : sizes) launch.divisor("sizes", size);
  launch.run_threads(counts.numel());
  return out;
}

}  // namespace

at::Tensor nonzero(const at::Tensor& self) {
  if (self.numel() == 0) return new_tensor({0, self.dim()}, c10::kLong);
  const at::Tensor counts = running_count(self);
  return write_coordinates(new_tensor({counts.select(0, -1).item<int64_t>(), self.dim()}, c10::kLong), counts,
                           self.sizes());
}

at::Tensor nonzero_static(const at::Tensor& self, int64_t size, int64_t fill_value) {
  TORCH_CHECK(size >= 0, "nonzero_static: 'size' must be an non-negative integer");
  return write_coordinates(new_tensor({size, self.dim()}, c10::kLong).fill_(fill_value), running_count(self),
                           self.sizes());
}

at::Tensor masked_select(const at::Tensor& self, const at::Tensor& mask) {
  TORCH_CHECK(mask.scalar_type() == c10::kBool, "masked_select: expected BoolTensor for mask");
  const at::DimVector sizes = at::infer_size_dimvector(self.sizes(), mask.sizes());
  const at::Tensor chosen = ops::nonzero(mask.expand(sizes).reshape({-1}));
  static const IndexRule kRule{{Fault::Type::Index, "masked_select: index out of range"}};
  const at::Tensor out = new_tensor({chosen.size(0)}, self.scalar_type());
  Indexed::flat(out, self.expand(sizes).contiguous(), chosen.select(1, 0), kRule).gather();
  return out;
}

at::Tensor& masked_scatter_(at::Tensor& self, const at::Tensor& mask, const at::Tensor& source) {
  static const IndexRule kRule{
      {Fault::Type::Runtime, "masked_scatter: the source has fewer elements than the mask has ones"}, true};
  at::assert_no_internal_overlap(self);
  TORCH_CHECK(self.dtype() == source.dtype(),
              "masked_scatter: expected self and source to have same dtypes but got ", self.dtype(), " and ",
              source.dtype());
  TORCH_CHECK(mask.scalar_type() == c10::kBool,
              "masked_scatter_ only supports boolean masks, but got mask with dtype ", mask.scalar_type());
  const at::Tensor chosen = mask.expand(self.sizes());
  if (self.numel() == 0) return self;
  // An element that is not chosen reads one that exists, and drops it. So an empty source needs a stand-in.
  const bool empty = source.numel() == 0;
  const at::Tensor index = empty ? chosen.to(c10::kInt) : running_count(chosen).view(self.sizes()).sub_(1);
  const at::Tensor gathered = new_tensor(self.sizes(), self.scalar_type());
  Indexed::flat(gathered, empty ? new_tensor({1}, self.scalar_type()) : source.contiguous(), index, kRule)
      .gather();
  return self.copy_(gathered.where(chosen, self));
}

}  // namespace metalops::ops
