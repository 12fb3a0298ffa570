// The norms of a list of tensors. Mirrors shaders/ops/foreach/foreach_norm.slang.
#include "generated/foreach/foreach.h"

#include <ATen/ops/_foreach_norm_compositeexplicitautograd_dispatch.h>

#include "kernels/copy.h"
#include "kernels/foreach.h"
#include "kernels/tensor_table.h"

namespace metalops::ops {
namespace {

// A group's own reduction is then small beside its loads.
constexpr int64_t kNormPacks = 8;

}  // namespace

std::vector<at::Tensor> foreach_norm(at::TensorList self, const at::Scalar& ord,
                                     std::optional<at::ScalarType> dtype) {
  const double order = is_real(ord) ? ord.toDouble() : 0;
  if (!is_uniform(self) || (order != 1 && order != 2 && order != INFINITY) ||
      (dtype && dtype != self[0].scalar_type() && dtype != value_type(self[0].scalar_type())) ||
      std::ranges::any_of(self, [](const at::Tensor& tensor) { return tensor.numel() == 0; })) {
    return at::compositeexplicitautograd::_foreach_norm(self, ord, dtype);
  }
  TensorTable pieces(kNormPacks);
  pieces.add(self, TensorTable::kLoad);
  std::vector<at::Tensor> norms;
  std::vector<uint64_t> extents;
  uint64_t total = 0;
  for (const at::Tensor& tensor : self) {
    norms.push_back(new_tensor({}, dtype.value_or(tensor.scalar_type())));
    const uint64_t count = ceil_div(tensor.numel(), pieces.piece());
    extents.push_back(count << 32 | total);
    total += count;
  }
  const at::Tensor partials = new_tensor({static_cast<int64_t>(total)}, value_type(self[0].scalar_type()));
  const auto pass = [&](const TensorTable& table, bool final) {
    table.run(
        "ops/foreach/foreach_norm",
        [&](Launch& launch) {
          launch.type("Partial", partials.scalar_type()).flag("Final", final);
          launch.read("partialsIn", final ? Region(partials) : Region());
          launch.write("partialsOut", final ? Region() : Region(partials))
              .u64("order", order == INFINITY ? 0 : order);
        },
        extents);
  };
  pass(pieces, false);
  pass(TensorTable(1).add(norms, TensorTable::kStore), true);
  return norms;
}

}  // namespace metalops::ops
