// Distributions that take one draw per element. PyTorch's host code checks their parameters.
#include "generated/random/random.h"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/leaky_relu.h>

#include "kernels/copy.h"
#include "kernels/draw.h"
#include "kernels/map.h"

namespace metalops::ops {
namespace {

using Generator = std::optional<at::Generator>;

// The remainder of 32 random bits favours no value by more than 1 part in 256 of a range this long.
constexpr uint64_t kMaxNarrowRange = uint64_t{1} << 24;

void draw_integers(const at::Tensor& out, uint64_t range, int64_t base, const Generator& generator) {
  static const Functor kIntegers("ops/random/distributions", "Integers", {}, {"base", "range"});
  draw(out, kIntegers, generator,
       {.integers = std::pair<uint64_t, uint64_t>(base, range), .wide = range - 1 >= kMaxNarrowRange});
}

// A dense tensor as a vector, in the order of its memory.
at::Tensor in_memory_order(const at::Tensor& tensor) {
  return tensor.as_strided({tensor.numel()}, {1});
}

}  // namespace

void uniform(at::TensorIteratorBase& iter, double from, double to, Generator generator) {
  static const Functor kUniform("ops/random/distributions", "Uniform", {}, {"low", "high"});
  draw(iter.output(), kUniform, generator, {from, to});
}

void normal(const at::TensorBase& self, double mean, double std, Generator generator) {
  static const Functor kNormal("ops/random/distributions", "Normal", {}, {"mean", "std"});
  draw(at::Tensor(self), kNormal, generator, {mean, std});
}

void log_normal(at::TensorIteratorBase& iter, double mean, double std, Generator generator) {
  static const Functor kLogNormal("ops/random/distributions", "LogNormal", {}, {"mean", "std"});
  draw(iter.output(), kLogNormal, generator, {mean, std});
}

void exponential(at::TensorIteratorBase& iter, double rate, Generator generator) {
  // Callers divide by these, so none may round to zero in float16.
  static const Functor kExponential("ops/random/distributions", "Exponential", {}, {"mean", "least"});
  draw(iter.output(), kExponential, generator,
       {1 / rate, iter.dtype() == c10::kHalf && std::isfinite(rate) ? 0x1p-24 : 0});
}

void cauchy(at::TensorIteratorBase& iter, double median, double sigma, Generator generator) {
  static const Functor kCauchy("ops/random/distributions", "Cauchy", {}, {"median", "sigma"});
  draw(iter.output(), kCauchy, generator, {median, sigma});
}

void geometric(at::TensorIteratorBase& iter, double p, Generator generator) {
  static const Functor kGeometric("ops/random/distributions", "Geometric", {}, {"scale"});
  draw(iter.output(), kGeometric, generator, {-1 / std::log1p(-p)});
}

void random_from_to(at::TensorIteratorBase& iter, uint64_t range, int64_t base, Generator generator) {
  draw_integers(iter.output(), range, base, generator);
}

void random_64_bits(at::TensorIteratorBase& iter, Generator generator) {
  TORCH_CHECK(
      contains(dtype_set(c10::kLong, c10::kUInt64, c10::kDouble, c10::kFloat, c10::kBFloat16), iter.dtype()),
      "random_ over all 64 bits handles only int64, double, float and bfloat16");
  draw_integers(iter.output(), 0, 0, generator);
}

// From 0 to the greatest integer up to which the dtype has no gaps.
void random_natural(at::TensorIteratorBase& iter, Generator generator) {
  const c10::ScalarType dtype = iter.dtype();
  uint64_t greatest =
      dtype == c10::kBool ? 1 : ~uint64_t{0} >> (64 - 8 * c10::elementSize(dtype) + c10::isSignedType(dtype));
  if (c10::isFloatingType(dtype)) {
    greatest = uint64_t{1} << (dtype == c10::kDouble  ? 53
                               : dtype == c10::kFloat ? 24
                               : dtype == c10::kHalf  ? 11
                                                      : 8);
  }
  draw_integers(iter.output(), greatest + 1, 0, generator);
}

void bernoulli_scalar(const at::TensorBase& self, double p, Generator generator) {
  static const Functor kBernoulli("ops/random/distributions", "Bernoulli", {}, {"p"});
  draw(at::Tensor(self), kBernoulli, generator, {p});
}

void bernoulli_tensor(const at::TensorBase& self, const at::TensorBase& p, Generator generator) {
  static const Fault kFault{Fault::Type::Runtime, "bernoulli: expected every p to be in [0, 1]"};
  static const Functor kBernoulli("ops/random/distributions", "BernoulliOfTensor", {"p"}, {},
                                  {.fault = &kFault});
  TORCH_CHECK_NOT_IMPLEMENTED(p.is_floating_point(), "bernoulli: expected a floating-point p, but got ",
                              p.scalar_type());
  draw(at::Tensor(self), kBernoulli, generator,
       {.input = at::Tensor(p).to(self.device()).expand(self.sizes())});
}

std::tuple<at::Tensor, at::Tensor> native_dropout(const at::Tensor& input, double p,
                                                  std::optional<bool> train) {
  static const Functor kDropout("ops/random/distributions", "Dropout", {"x"}, {"kept", "scale"});
  TORCH_CHECK(p >= 0 && p <= 1, "dropout probability has to be between 0 and 1, but got ", p);
  const at::Tensor mask = at::empty_like(input, c10::kBool);
  if (!train.value_or(true)) return {input.clone(), mask.fill_(true)};
  const at::Tensor out = at::empty_like(input);
  const at::Tensor dense = input.is_non_overlapping_and_dense() ? input : out.copy_(input);
  draw(in_memory_order(out), kDropout, std::nullopt,
       {.a = 1 - p,
        .b = p < 1 ? 1 / (1 - p) : 0,
        .input = in_memory_order(dense),
        .mask = in_memory_order(mask)});
  return {out, mask};
}

at::Tensor native_dropout_backward(const at::Tensor& grad_output, const at::Tensor& mask, double scale) {
  static const Functor kBackward("ops/random/dropout_backward", "DropoutGradient", {"grad", "mask"},
                                 {"scale"});
  const auto iter = pointwise({}, {grad_output, mask}, Result::Floating);
  map(iter, kBackward, {scale});
  return iter.output();
}

at::Tensor rrelu_with_noise(const at::Tensor& self, at::Tensor& noise, const at::Scalar& lower,
                            const at::Scalar& upper, bool training, Generator generator) {
  static const Functor kSlopes("ops/random/distributions", "RreluSlope", {"x"}, {"low", "high"});
  const double least = lower.toDouble(), greatest = upper.toDouble();
  if (!training) return at::leaky_relu(self, (least + greatest) / 2);
  TORCH_CHECK(noise.sizes() == self.sizes(),
              "noise tensor shape must match self tensor shape. Got self.shape = ", self.sizes(),
              " noise.shape = ", noise.sizes());
  draw(noise, kSlopes, generator, {.a = least, .b = greatest, .input = self});
  return self.mul(noise);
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

}  // namespace metalops::ops
