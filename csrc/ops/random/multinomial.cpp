#include "generated/random/multinomial.h"

#include "kernels/assertion.h"
#include "kernels/copy.h"
#include "kernels/draw.h"
#include "kernels/indexed.h"
#include "kernels/map.h"

namespace metalops::ops {
namespace {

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

}  // namespace metalops::ops
