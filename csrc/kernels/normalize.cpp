#include "kernels/normalize.h"

#include <ATen/ops/empty_like.h>

#include "runtime/chunking.h"

namespace metalops {
namespace {

using at::Tensor;

// With channels last, a thread uses each channel's coefficients for this many positions.
constexpr int64_t kPositionsPerThread = 4;

}  // namespace

Tensor dense_or_undefined(const std::optional<Tensor>& tensor) {
  return tensor && tensor->defined() ? tensor->contiguous() : Tensor();
}

c10::ScalarType check_parameters(const char* op, const Tensor& input, at::TensorList parameters,
                                 int64_t count) {
  const auto first = std::ranges::find_if(parameters, &Tensor::defined);
  const c10::ScalarType dtype = (first == parameters.end() ? input : *first).scalar_type();
  for (const Tensor& parameter : parameters) {
    if (!parameter.defined()) continue;
    TORCH_CHECK(parameter.numel() == count, op, ": expected parameters of ", count,
                " elements, but got one of size ", parameter.sizes());
    TORCH_CHECK(parameter.scalar_type() == dtype &&
                    (dtype == input.scalar_type() || dtype == value_type(input.scalar_type())),
                op,
                ": mixed dtype: parameters must all have the input's dtype, or all be Float beside a half "
                "type, but got ",
                parameter.scalar_type(), " beside ", input.scalar_type());
  }
  return dtype;
}

Tensor as_statistic(const Tensor& saved, const Tensor& input, at::IntArrayRef sizes) {
  return saved.defined() ? saved.to(value_type(input.scalar_type())).contiguous().view(sizes) : saved;
}

void compute_statistics(const Tensor& mean, const Tensor& variance_or_rstd, const Tensor& input, DimMask dims,
                        std::optional<double> eps) {
  static const Reducer kMoments("kernels/reducers/normalize", "MeanAndVariance", {"x"}, {"eps", "wantsRstd"},
                                {.numbers = 3});
  reduce(kMoments, {mean, variance_or_rstd}, input, dims, mean.scalar_type(),
         {eps.value_or(0), double(eps.has_value())});
}

void sum_gradient(const Tensor& sum, const Tensor& moment, const Tensor& grad, const Tensor& input,
                  const Tensor& mean, const Tensor& rstd, DimMask dims) {
  static const Reducer kCentered("kernels/reducers/normalize", "GradientSums", {"dy", "x", "mean", "rstd"},
                                 {}, {.numbers = 2});
  static const Reducer kUncentered("kernels/reducers/normalize", "GradientMoment", {"dy", "x", "rstd"});
  if (mean.defined())
    return reduce(kCentered, {sum, moment}, {grad, input, mean, rstd}, dims, rstd.scalar_type());
  reduce(kUncentered, moment, {grad, input, rstd}, dims, rstd.scalar_type());
}

Tensor Normalize::backward(const Tensor& grad, const Tensor& sum, const Tensor& moment) const {
  const Tensor output = at::empty_like(input);
  const int64_t elements = input.numel();
  if (elements == 0) return output;
  int64_t positions = elements / (batch * channels);
  const bool channels_last = positions == 1 || !input.is_contiguous();
  const int64_t group_size = groups ? channels / groups : 1;
  const int64_t population = positions * (groups ? group_size : batch);
  if (channels_last && !groups) positions *= batch;

  uint64_t addresses = Region(input).address | Region(grad).address;
  if (channels_last) {
    for (const Tensor* tensor : {&weight, &bias, &mean, &variance_or_rstd})
      addresses |= Region(*tensor).address;
  }
  const int64_t pack = Chunking::kPackBytes / input.element_size();
  const bool packed =
      addresses % Chunking::kPackBytes == 0 && (channels_last ? channels % pack == 0 : positions >= pack);
  const int64_t width = packed ? pack : 1, steps = ceil_div(positions, kPositionsPerThread);
  const int64_t threads = channels_last ? elements / positions / width * steps : ceil_div(elements, width);

  Launch("kernels/normalize")
      .type("Element", input.scalar_type())
      .type("Parameter", (weight.defined() ? weight
                          : bias.defined() ? bias
                                           : input)
                             .scalar_type())
      .type("Statistic", variance_or_rstd.scalar_type())
      .type("Wide", value_type(input.scalar_type()))
      .constant("Width", width)
      .constant("Unroll", kPositionsPerThread)
      .flag("ChannelsLast", channels_last)
      .flag("PerChannel", !groups)
      .flag("Backward", grad.defined())
      .write("output", output)
      .read("input", input)
      .read("gradOutput", grad)
      .read("weight", weight)
      .read("bias", bias)
      .read("mean", mean)
      .read("varianceOrRstd", variance_or_rstd)
      .read("sum", sum)
      .read("moment", moment)
      .scalar("eps", eps.value_or(0), input.scalar_type())
      .u32("isVariance", eps.has_value())
      .u32("population", population)
      .u32("elements", elements)
      .u32("threads", threads)
      .u32("groups", groups)
      .divisor("groupSize", group_size)
      .divisor("channels", channels)
      .divisor("positions", positions)
      .divisor("chunksPerPosition", channels / width)
      .divisor("stepsPerBatch", steps)
      .run_threads(threads);
  return output;
}

}  // namespace metalops
