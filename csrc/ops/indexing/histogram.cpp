// Counting by value. Mirrors shaders/ops/indexing/bin.slang.
#include "generated/indexing/histogram.h"

#include <ATen/ops/aminmax.h>

#include "kernels/assertion.h"
#include "kernels/copy.h"
#include "kernels/indexed.h"
#include "kernels/map.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// Sums the weights by bin. Without any, it counts in int32, which holds the size of any tensor.
Tensor totals_by_bin(const Tensor& bins, int64_t count, const Tensor& weights = {}) {
  static const IndexRule kRule{{Fault::Type::Runtime, "bincount: index out of range"}};
  const Tensor source = weights.defined() ? weights : number_tensor(1, c10::kInt).expand(bins.sizes());
  const Tensor totals = new_tensor({count}, source.scalar_type()).zero_();
  Indexed::flat(source, totals, bins, kRule).accumulate();
  return totals;
}

// The least and the greatest.
Tensor range_of(const Tensor& values) {
  const Tensor range = new_tensor({2}, values.scalar_type());
  Tensor least = range[0], greatest = range[1];
  at::aminmax_out(least, greatest, values);
  return range;
}

}  // namespace

Tensor bincount(const Tensor& self, const std::optional<Tensor>& given, int64_t minlength) {
  const Tensor weights = given.value_or(Tensor());
  TORCH_CHECK(minlength >= 0, "minlength should be >= 0");
  TORCH_CHECK(self.dim() == 1, "bincount only supports 1-d non-negative integral inputs.");
  if (self.numel() == 0) return new_tensor({minlength}, c10::kLong).zero_();
  TORCH_CHECK(!weights.defined() || weights.sizes() == self.sizes(),
              "weights should be 1-d and have the same length as input");
  const Tensor range = range_of(self).cpu(), index = self.element_size() < 4 ? self.to(c10::kInt) : self;
  TORCH_CHECK(range[0].item<int64_t>() >= 0, "bincount only supports 1-d non-negative integral inputs.");
  const int64_t last = range[1].item<int64_t>();
  TORCH_CHECK(last < kMaxIndex, "bincount: metalops cannot count values as large as ", last);
  const int64_t bins = std::max(last + 1, minlength);
  if (!weights.defined()) return totals_by_bin(index, bins).to(c10::kLong);
  return totals_by_bin(index, bins,
                       weights.scalar_type() == c10::kFloat ? weights : weights.to(c10::kDouble));
}

// Takes integers too, as CUDA does: mixtures of experts count their tokens with it.
Tensor histc(const Tensor& self, int64_t bins, const at::Scalar& min, const at::Scalar& max) {
  static const Fault kNotFinite{Fault::Type::Runtime, "torch.histc: the range of the input is not finite"};
  static const Functor kBin("ops/indexing/bin", "Bin", {"x", "low", "high"}, {"bins"});
  const double from = min.toDouble(), to = max.toDouble();
  TORCH_CHECK(bins > 0, "torch.histc: bins must be > 0, but got ", bins);
  TORCH_CHECK_NOT_IMPLEMENTED(self.scalar_type() != c10::kBool, "\"histc\" not implemented for 'Bool'");
  TORCH_CHECK(std::isfinite(from) && std::isfinite(to), "torch.histc: range of [", from, ", ", to,
              "] is not finite");
  TORCH_CHECK(from <= to, "torch.histc: max must be larger than min");
  if (self.numel() == 0) return new_tensor({bins}, self.scalar_type()).zero_();

  const bool whole =
      !self.is_floating_point() && (from == to || (min.isIntegral(true) && max.isIntegral(true)));
  const c10::ScalarType common = whole ? c10::kLong : c10::promoteTypes(self.scalar_type(), c10::kFloat);
  Tensor low = number_tensor(min, common), high = number_tensor(max, common);
  if (from == to) {
    const Tensor range = range_of(self).to(common), margin = range[0].eq(range[1]).to(common);
    if (!whole) require_nonzero(range.isfinite(), kNotFinite);
    low = range[0] - margin;
    high = range[1] + margin;
  }
  const Tensor places = new_tensor(self.sizes(), c10::kInt);
  at::TensorIteratorConfig config;
  config.check_all_same_dtype(false).add_output(places);
  map(config.add_const_input(self).add_const_input(low).add_const_input(high).build(), common, kBin, {bins});
  return totals_by_bin(places, bins + 1).narrow(0, 0, bins).to(self.scalar_type(), false, /*copy=*/true);
}

}  // namespace metalops::ops
