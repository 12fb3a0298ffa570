// Distributions that are drawn by rejection, in float32. Mirrors shaders/ops/random/gamma_poisson.slang.
#include "generated/random/gamma_poisson.h"

#include <ATen/ExpandUtils.h>

#include "kernels/copy.h"
#include "torch/generator.h"

namespace metalops::ops {
namespace {

using Generator = std::optional<at::Generator>;

enum class Distribution { Gamma, Poisson, Binomial };

at::Tensor sample(Distribution distribution, const Generator& generator, const at::Tensor& first,
                  const at::Tensor& second = {}) {
  static const Fault kBadRate{Fault::Type::Runtime, "poisson: expected every rate to be non-negative"};
  const auto prepared = [](const at::Tensor& x) { return x.defined() ? x.to(c10::kFloat).contiguous() : x; };
  const at::Tensor out = new_tensor(first.sizes(), c10::kFloat), a = prepared(first), b = prepared(second);
  Launch launch("ops/random/gamma_poisson");
  launch.constant("Distribution", static_cast<int>(distribution))
      .write("output", out)
      .read("first", a)
      .read("second", b);
  launch.nested("philox", Philox::next(generator))
      .fault(&kBadRate)
      .u32("count", out.numel())
      .run_threads(out.numel());
  return out;
}

// The least normal number of both the dtype and float32: callers take logarithms.
double least_normal(c10::ScalarType dtype) {
  return dtype == c10::kHalf ? 0x1p-14 : 0x1p-126;
}

}  // namespace

at::Tensor standard_gamma(const at::Tensor& self, Generator generator) {
  return sample(Distribution::Gamma, generator, self)
      .clamp_min_(least_normal(self.scalar_type()))
      .to(self.dtype());
}

at::Tensor sample_dirichlet(const at::Tensor& self, Generator generator) {
  const at::Tensor shares = sample(Distribution::Gamma, generator, self);
  const c10::ScalarType dtype = self.scalar_type();
  const double below_one = 1 - (dtype == c10::kHalf ? 0x1p-11 : dtype == c10::kBFloat16 ? 0x1p-8 : 0x1p-24);
  return shares.div_(shares.sum(-1, true)).clamp_(least_normal(dtype), below_one).to(dtype);
}

at::Tensor poisson(const at::Tensor& self, Generator generator) {
  return sample(Distribution::Poisson, generator, self).to(self.dtype());
}

at::Tensor binomial(const at::Tensor& count, const at::Tensor& prob, Generator generator) {
  TORCH_CHECK(count.dtype() == prob.dtype(), "binomial: expected count and prob of one dtype, but got ",
              count.dtype(), " and ", prob.dtype());
  const at::DimVector sizes = at::infer_size_dimvector(count.sizes(), prob.sizes());
  return sample(Distribution::Binomial, generator, count.expand(sizes), prob.expand(sizes)).to(count.dtype());
}

}  // namespace metalops::ops
