#include "generated/indexing/repeat_interleave.h"

#include <ATen/ops/arange.h>

#include "kernels/assertion.h"
#include "kernels/copy.h"
#include "kernels/indexed.h"

namespace metalops::ops {

at::Tensor repeat_interleave(const at::Tensor& repeats, std::optional<int64_t> output_size) {
  static const Fault kBadRepeats{
      Fault::Type::Runtime,
      "repeat_interleave: repeats must not be negative, and must add up to output_size"};
  TORCH_CHECK(repeats.dim() == 1, "repeat_interleave only accept 1D vector as repeat");
  if (repeats.numel() == 0) return new_tensor({0}, repeats.scalar_type());
  const at::Tensor bounds = repeats.cumsum(0, c10::kLong), total = bounds.select(0, -1);
  require_nonzero(output_size ? repeats.ge(0).logical_and_(total.eq(*output_size)) : repeats.ge(0),
                  kBadRepeats);
  const int64_t size = output_size ? *output_size : total.item<int64_t>();
  return interval_of(bounds, at::arange(size, bounds.options())).to(repeats.scalar_type());
}

}  // namespace metalops::ops
