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

// The categories with the largest p / exponential are a draw without replacement (Efraimidis and Spirakis).
at::Tensor without_replacement(const at::Tensor& self, int64_t samples,
                               const std::optional<at::Generator>& generator) {
  static const Functor kKeys("ops/random/multinomial_keys", "MultinomialKey", {"p"}, {},
                             {.fault = &kBadProbability});
  const at::Tensor keys = new_tensor(self.sizes(), value_type(self.scalar_type()));
  draw(keys, kKeys, generator, {.input = self});
  const auto [largest, chosen] = samples == 1 ? keys.max(-1, true) : keys.topk(samples);
  require_nonzero(largest.select(-1, 0), kNoProbability);
  return chosen;
}

// In integers: a parallel sum of floats can rise at a category whose probability is zero.
at::Tensor with_replacement(const at::Tensor& self, int64_t samples,
                            const std::optional<at::Generator>& generator) {
  static const Functor kWeight("ops/random/multinomial_weights", "IntegerWeight", {"p", "greatest"}, {},
                               {.fault = &kBadProbability});
  const at::Tensor greatest = self.amax(-1, true).to(value_type(self.scalar_type()));
  require_nonzero(greatest, kNoProbability);
  const auto weights = pointwise({}, {self, greatest}, Result::Common);
  map(weights, kWeight);
  const at::Tensor bounds = weights.output().cumsum(-1, c10::kLong).contiguous();
  at::DimVector sizes(self.sizes());
  sizes.back() = samples;
  const at::Tensor draws = new_tensor(sizes, c10::kLong).random_(generator);
  return interval_of(bounds, draws.remainder_(bounds.slice(-1, -1).clamp_min(1)));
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
  return replacement && samples > 1 ? with_replacement(self, samples, generator)
                                    : without_replacement(self, samples, generator);
}

}  // namespace metalops::ops
