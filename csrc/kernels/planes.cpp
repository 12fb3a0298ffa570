#include "kernels/planes.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>

#include "kernels/copy.h"

namespace metalops {

at::Tensor new_planes(const at::Tensor& like, c10::IntArrayRef space, c10::ScalarType dtype) {
  at::DimVector sizes(like.sizes().slice(0, like.dim() - space.size()));
  sizes.append(space.begin(), space.end());
  const bool batched = sizes.size() == space.size() + 2;
  return at::empty(sizes, like.options().dtype(dtype),
                   batched ? like.suggest_memory_format() : c10::MemoryFormat::Contiguous);
}

DenseOutput::DenseOutput(const at::Tensor& given, int64_t rank) : given(given), tensor(given) {
  const auto format = given.dim() == rank + 2 ? given.suggest_memory_format() : c10::MemoryFormat::Contiguous;
  if (!given.is_contiguous(format)) tensor = new_tensor(given.sizes(), given.scalar_type());
}

DenseOutput::DenseOutput(const at::Tensor& given, const at::Tensor& like)
    : given(given),
      tensor(given.strides() == like.strides()
                 ? given
                 : at::empty_strided(like.sizes(), like.strides(), given.options())) {}

void DenseOutput::finish() const {
  if (!tensor.is_same(given)) copy_on_device(given, tensor);
}

void Planes::pass_to(Launch& launch) const {
  const int64_t channels = output.size(-1 - rank);
  const bool channels_last = !output.is_contiguous();
  launch.u32("count", output.numel())
      .u32("batchStride", input.dim() == rank + 2 ? input.stride(0) : 0)
      .u32("channelStride", input.stride(-1 - rank))
      .divisor("innerChannels", channels_last ? channels : 1)
      .divisor("outerChannels", channels_last ? 1 : channels);
  for (int64_t axis = 0; axis < kSpaceAxes; ++axis) launch.divisor("sizes", extent(output, rank, axis));
  for (int64_t axis = 0; axis < kSpaceAxes; ++axis)
    launch.u32("strides", axis < rank ? input.stride(-1 - axis) : 0);
}

}  // namespace metalops
