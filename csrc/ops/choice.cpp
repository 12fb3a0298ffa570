// Ops that choose positions, at random or by counts.
#include "generated/choice.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/searchsorted.h>

#include "ops/assertion.h"
#include "ops/copy.h"
#include "ops/draw.h"
#include "ops/map.h"

namespace metalops::ops {
namespace {

// For each of a row's `queries`, which of the intervals that end at `bounds` it lies in. After a fault, the
// last.
at::Tensor interval_of(const at::Tensor& bounds, const at::Tensor& queries) {
  return at::searchsorted(bounds, queries, /*out_int32=*/false, /*right=*/true)
      .clamp_max_(bounds.size(-1) - 1);
}

const Fault kBadProbability{Fault::Type::Runtime,
                            "multinomial: probability tensor contains either `inf`, `nan` or element < 0"};
const Fault kNoProbability{Fault::Type::Runtime,
                           "multinomial: invalid multinomial distribution (sum of probabilities <= 0)"};

// Each category runs for an exponential time at the rate of its probability. They finish in the order of a
// draw without replacement.
at::Tensor race(const at::Tensor& self, int64_t samples, const std::optional<at::Generator>& generator) {
  static const Distribution kSpeeds("multinomial", "math::divide(x, random.exponential)",
                                    "!math::isFinite(x) || x < 0", &kBadProbability);
  const at::Tensor speeds = new_tensor(self.sizes(), value_type(self.scalar_type()));
  draw(speeds, kSpeeds, generator, {.input = self});
  const auto [fastest, winners] = samples == 1 ? speeds.max(-1, true) : speeds.topk(samples);
  require_nonzero(fastest.select(-1, 0), kNoProbability);
  return winners;
}

// In integers: a parallel sum of floats can rise at a category whose probability is zero.
at::Tensor spin_wheel(const at::Tensor& self, int64_t samples,
                      const std::optional<at::Generator>& generator) {
  static const Functor kShare(
      "multinomial", {"p", "greatest"}, {},
      "p > 0 && math::isFinite(greatest) ? math::divide(p, greatest) * 4294967296.0 : 0",
      {.fails = "!math::isFinite(p) || p < 0", .fault = &kBadProbability});
  const at::Tensor greatest = self.amax(-1, true).to(value_type(self.scalar_type()));
  require_nonzero(greatest, kNoProbability);
  const auto shares = pointwise({}, {self, greatest}, Result::Common);
  map(shares, kShare);
  const at::Tensor bounds = shares.output().cumsum(-1, c10::kLong).contiguous();
  at::DimVector sizes(self.sizes());
  sizes.back() = samples;
  const at::Tensor spins = new_tensor(sizes, c10::kLong).random_(generator);
  return interval_of(bounds, spins.remainder_(bounds.slice(-1, -1).clamp_min(1)));
}

}  // namespace

at::Tensor multinomial(const at::Tensor& self, int64_t samples, bool replacement,
                       std::optional<at::Generator> generator) {
  TORCH_CHECK(self.dim() == 1 || self.dim() == 2, "prob_dist must be 1 or 2 dim");
  TORCH_CHECK(samples > 0, "cannot sample n_sample <= 0 samples");
  TORCH_CHECK(replacement || samples <= self.size(-1),
              "cannot sample n_sample > prob_dist.size(-1) samples without replacement");
  TORCH_CHECK(self.size(-1) > 0, kNoProbability.message);
  TORCH_CHECK(self.size(-1) <= 1 << 24, "number of categories cannot exceed 2^24");
  return replacement && samples > 1 ? spin_wheel(self, samples, generator) : race(self, samples, generator);
}

// Among 2^63 keys, ties are too rare to bias the order.
at::Tensor& randperm(int64_t n, std::optional<at::Generator> generator, at::Tensor& out) {
  TORCH_CHECK(n >= 0, "n must be non-negative, got ", n);
  const c10::ScalarType dtype = out.scalar_type();
  const int digits = dtype == c10::kHalf ? 11 : dtype == c10::kBFloat16 ? 8 : dtype == c10::kFloat ? 24 : 53;
  TORCH_CHECK(n <= (int64_t{1} << digits) + 1, "n cannot be greater than 2^", digits, "+1 for ", dtype,
              " type.");
  element_bits(std::max<int64_t>(n - 1, 0), dtype);  // raises if that overflows
  out.resize_({n}).copy_(new_tensor({n}, c10::kLong).random_(generator).argsort());
  return out;
}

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
