// Batch norm and group norm: a reduction, then one launch that applies it. Instance norm is PyTorch's batch
// norm.
#include "generated/norm/channel_norm.h"

#include "kernels/copy.h"
#include "kernels/map.h"
#include "kernels/normalize.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using Optional = const std::optional<Tensor>&;
using Triple = std::tuple<Tensor, Tensor, Tensor>;
using WithReserve = std::tuple<Tensor, Tensor, Tensor, Tensor>;

constexpr DimMask kAllButChannels(~uint64_t{2});

Tensor dense(const char* op, const Tensor& input) {
  TORCH_CHECK_INDEX(input.dim() >= 2, op, ": expected at least 2 dimensions, but got ", input.dim());
  return input.contiguous(input.suggest_memory_format());
}

Tensor laid_out_like(const Tensor& grad, const Tensor& input) {
  TORCH_CHECK(grad.sizes() == input.sizes(), "Expected a gradient of size ", input.sizes(), ", but got ",
              grad.sizes());
  return grad.to(input.scalar_type()).contiguous(input.suggest_memory_format());
}

Tensor rstd_of(const Tensor& variance, double eps) {
  static const Functor kRstd("ops/norm/batch_norm", "Rstd", {"variance"}, {"eps"});
  const auto iter = pointwise({}, {variance}, Result::Common);
  map(iter, kRstd, {eps});
  return iter.output();
}

// Returns the batch's mean and biased variance. Updates the running ones, and fills `rstd`, where there are
// any.
std::tuple<Tensor, Tensor> batch_statistics(const Tensor& input, Optional running_mean, Optional running_var,
                                            double momentum, const Tensor& rstd = {}, double eps = 0) {
  TORCH_CHECK(input.numel() > 0,
              "input tensor must have at least one element, but got input_sizes = ", input.sizes());
  const int64_t channels = input.size(1);
  const Tensor means = dense_or_undefined(running_mean), variances = dense_or_undefined(running_var);
  const c10::ScalarType running = check_parameters("batch_norm", input, {means, variances}, channels);
  const c10::ScalarType wide = value_type(input.scalar_type());
  const Tensor mean = new_tensor({channels}, wide), variance = new_tensor({channels}, wide);
  compute_statistics(mean, variance, input, kAllButChannels, {});
  const double population = input.numel() / channels;
  Launch("ops/norm/running_statistics")
      .type("Statistic", wide)
      .type("Running", running)
      .write("runningMean", means)
      .write("runningVariance", variances)
      .write("rstd", rstd)
      .read("mean", mean)
      .read("variance", variance)
      .scalar("eps", eps, wide)
      .scalar("kept", 1 - momentum, wide)
      .scalar("ofMean", momentum, wide)
      .scalar("ofVariance", momentum * (population / (population - 1)), wide)
      .u32("channels", channels)
      .run_threads(channels);
  if (means.defined() && !means.is_same(*running_mean)) running_mean->copy_(means);
  if (variances.defined() && !variances.is_same(*running_var)) running_var->copy_(variances);
  return {mean, variance};
}

WithReserve with_reserve(const Triple& results) {
  return std::tuple_cat(results, std::tuple(new_tensor({0}, c10::kByte)));
}

// As [batch][group][channel in the group][position].
Tensor grouped(const Tensor& tensor, int64_t batch, int64_t channels, int64_t positions, int64_t groups) {
  TORCH_CHECK(groups > 0 && channels % groups == 0 && tensor.size(0) == batch && tensor.size(1) == channels,
              "group_norm: cannot divide an input of size ", tensor.sizes(), " into ", groups, " groups of ",
              channels, " channels in all");
  return tensor.view({batch, groups, channels / groups, positions});
}

}  // namespace

std::tuple<Tensor, Tensor> update_statistics(const Tensor& input, Optional running_mean, Optional running_var,
                                             double momentum) {
  return batch_statistics(input, running_mean, running_var, momentum);
}

Triple batch_norm(const Tensor& self, Optional weight, Optional bias, Optional running_mean,
                  Optional running_var, bool training, double momentum, double eps) {
  const Tensor input = dense("batch_norm", self);
  Normalize normalize{
      input, input.size(0), input.size(1), 0, dense_or_undefined(weight), dense_or_undefined(bias)};
  normalize.eps = eps;
  check_parameters("batch_norm", input, {normalize.weight, normalize.bias}, normalize.channels);
  if (training) {
    const Tensor rstd = new_tensor({normalize.channels}, value_type(input.scalar_type()));
    std::tie(normalize.mean, normalize.variance_or_rstd) =
        batch_statistics(input, running_mean, running_var, momentum, rstd, eps);
    return {normalize.forward(), normalize.mean, rstd};
  }
  normalize.mean = dense_or_undefined(running_mean);
  normalize.variance_or_rstd = dense_or_undefined(running_var);
  TORCH_CHECK_VALUE(normalize.mean.defined() && normalize.variance_or_rstd.defined(),
                    "running_mean and running_var must be defined in evaluation mode");
  check_parameters("batch_norm", input, {normalize.mean, normalize.variance_or_rstd}, normalize.channels);
  const c10::ScalarType wide = value_type(input.scalar_type());
  return {normalize.forward(), new_tensor({0}, wide), new_tensor({0}, wide)};
}

Triple batch_norm_legit(const Tensor& input, Optional weight, Optional bias, Tensor& running_mean,
                        Tensor& running_var, bool training, double momentum, double eps) {
  return ops::batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps);
}

Triple batch_norm_legit(const Tensor& input, Optional weight, Optional bias, bool training, double momentum,
                        double eps) {
  return ops::batch_norm(input, weight, bias, {}, {}, training, momentum, eps);
}

WithReserve batch_norm_with_update(const Tensor& input, Optional weight, Optional bias, Tensor& running_mean,
                                   Tensor& running_var, double momentum, double eps) {
  return with_reserve(ops::batch_norm(input, weight, bias, running_mean, running_var, true, momentum, eps));
}

WithReserve batch_norm_no_update(const Tensor& input, Optional weight, Optional bias, Optional running_mean,
                                 Optional running_var, double momentum, double eps) {
  return with_reserve(ops::batch_norm(input, weight, bias, running_mean, running_var, false, momentum, eps));
}

Triple batch_norm_backward(const Tensor& grad_output, const Tensor& self, Optional weight,
                           Optional running_mean, Optional running_var, Optional saved_mean,
                           Optional saved_rstd, bool training, double eps, std::array<bool, 3> wanted) {
  const Tensor input = dense("batch_norm_backward", self), grad = laid_out_like(grad_output, input);
  const int64_t channels = input.size(1);
  at::DimVector sizes(input.dim() - 1, 1);
  sizes[0] = channels;
  const Tensor mean = as_statistic((training ? saved_mean : running_mean).value_or(Tensor()), input, sizes);
  const Tensor variance_or_rstd =
      as_statistic((training ? saved_rstd : running_var).value_or(Tensor()), input, sizes);
  TORCH_CHECK(mean.defined() && variance_or_rstd.defined(),
              "batch_norm_backward: the statistics must be defined");
  const Normalize normalize{input,
                            input.size(0),
                            channels,
                            0,
                            dense_or_undefined(weight),
                            {},
                            mean,
                            training ? variance_or_rstd : rstd_of(variance_or_rstd, eps)};
  const c10::ScalarType parameter_type =
      check_parameters("batch_norm_backward", input, normalize.weight, channels);

  const Tensor sum = new_tensor({channels}, mean.scalar_type()),
               moment = new_tensor({channels}, mean.scalar_type());
  if (training || wanted[1] || wanted[2])
    sum_gradient(sum, moment, grad, input, mean, normalize.variance_or_rstd, kAllButChannels);
  return {!wanted[0] ? Tensor()
          : training ? normalize.backward(grad, sum, moment)
                     : normalize.backward(grad, {}, {}),
          wanted[1] ? moment.to(parameter_type) : Tensor(), wanted[2] ? sum.to(parameter_type) : Tensor()};
}

Triple batch_norm_backward(const Tensor& grad, const Tensor& input, const Tensor& weight,
                           Optional running_mean, Optional running_var, Optional saved_mean,
                           Optional saved_rstd, bool training, double eps, std::array<bool, 3> wanted,
                           const Tensor&) {
  return ops::batch_norm_backward(grad, input, weight, running_mean, running_var, saved_mean, saved_rstd,
                                  training, eps, wanted);
}

Triple group_norm(const Tensor& self, Optional weight, Optional bias, int64_t batch, int64_t channels,
                  int64_t positions, int64_t groups, double eps) {
  const Tensor input = dense("group_norm", self), x = grouped(input, batch, channels, positions, groups);
  const Tensor mean = new_tensor({batch, groups}, value_type(input.scalar_type()));
  const Tensor rstd = new_tensor({batch, groups}, mean.scalar_type());
  const Normalize normalize{
      input, batch, channels, groups, dense_or_undefined(weight), dense_or_undefined(bias), mean, rstd};
  check_parameters("group_norm", input, {normalize.weight, normalize.bias}, channels);
  compute_statistics(mean, rstd, x, DimMask(0b1100), eps);
  return {normalize.forward(), mean, rstd};
}

Triple group_norm_backward(const Tensor& grad_output, const Tensor& self, const Tensor& saved_mean,
                           const Tensor& saved_rstd, Optional optional_weight, int64_t batch,
                           int64_t channels, int64_t positions, int64_t groups, std::array<bool, 3> wanted) {
  static const Reducer kPair("ops/norm/group_norm", "SumPair", {"x", "y"}, {}, {.numbers = 2});
  static const Reducer kWeightedPair("ops/norm/group_norm", "WeightedSumPair", {"x", "y", "weight"}, {},
                                     {.numbers = 2});
  const Tensor input = dense("group_norm_backward", self), grad = laid_out_like(grad_output, input);
  const Tensor x = grouped(input, batch, channels, positions, groups),
               weight = dense_or_undefined(optional_weight);
  const c10::ScalarType parameter_type = check_parameters("group_norm_backward", input, weight, channels);
  const Tensor mean = as_statistic(saved_mean, input, {batch, groups, 1, 1});
  const Tensor rstd = as_statistic(saved_rstd, input, {batch, groups, 1, 1});
  const c10::ScalarType wide = rstd.scalar_type();

  // All three gradients come from two sums over each plane.
  const Tensor sums = new_tensor(x.sizes().slice(0, 3), wide), moments = new_tensor(sums.sizes(), wide);
  sum_gradient(sums, moments, grad.view(x.sizes()), x, mean, rstd, DimMask(0b1000));
  Tensor of_input, of_weight, of_bias;
  if (wanted[0]) {
    const Tensor sum = new_tensor({batch, groups}, wide), moment = new_tensor({batch, groups}, wide);
    if (weight.defined()) {
      reduce(kWeightedPair, {sum, moment}, {sums, moments, weight.view(x.sizes().slice(1, 2))},
             DimMask(0b100), wide);
    } else {
      reduce(kPair, {sum, moment}, {sums, moments}, DimMask(0b100), wide);
    }
    of_input = Normalize{input, batch, channels, groups, weight, {}, mean, rstd}.backward(grad, sum, moment);
  }
  if (wanted[1]) of_weight = new_tensor({channels}, parameter_type);
  if (wanted[2]) of_bias = new_tensor({channels}, parameter_type);
  if (wanted[1] || wanted[2]) {
    reduce(kPair, {of_bias, of_weight}, {sums.view({batch, channels}), moments.view({batch, channels})},
           DimMask(1), wide);
  }
  return {of_input, of_weight, of_bias};
}

}  // namespace metalops::ops
