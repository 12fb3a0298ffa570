// Layer norm and RMS norm. Rows that fit in registers take one launch; longer ones are a group norm of one
// group.
#include "generated/norm/layer_norm.h"

#include "kernels/copy.h"
#include "kernels/normalize.h"
#include "kernels/rows.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using Optional = const std::optional<Tensor>&;

constexpr DimMask kRows(1), kColumns(2);

struct Shape {
  Shape(const char* op, const Tensor& input, at::IntArrayRef normalized, at::TensorList parameters)
      : of_statistics(input.sizes()) {
    const int64_t axis = input.dim() - std::ssize(normalized);
    TORCH_CHECK(!normalized.empty(), "Expected normalized_shape to be at least 1-dimensional");
    TORCH_CHECK(axis >= 0 && input.sizes().slice(axis) == normalized, "Given normalized_shape=", normalized,
                ", expected input with that shape at its end, but got input of size ", input.sizes());
    for (const Tensor& parameter : parameters) {
      TORCH_CHECK(!parameter.defined() || parameter.sizes() == normalized,
                  "Expected weight and bias to be of same shape as normalized_shape, but got ",
                  parameter.sizes(), " and normalized_shape = ", normalized);
    }
    std::fill(of_statistics.begin() + axis, of_statistics.end(), 1);
    rows = c10::multiply_integers(of_statistics);
    columns = c10::multiply_integers(normalized);
    parameter_type = check_parameters(op, input, parameters, columns);
  }

  at::DimVector of_statistics;
  int64_t rows, columns;
  c10::ScalarType parameter_type;
};

// Returns the output, the mean if `centered`, and rstd.
std::tuple<Tensor, Tensor, Tensor> forward(bool centered, const Tensor& self, at::IntArrayRef normalized,
                                           const Tensor& weight, const Tensor& bias, double eps) {
  static const Reducer kRootMeanSquare("ops/norm/rms_norm", "InverseRootMeanSquare", {"x"}, {"eps", "count"});
  const Shape shape(centered ? "layer_norm" : "rms_norm", self, normalized, {weight, bias});
  const c10::ScalarType dtype = self.scalar_type();
  const Tensor input = self.contiguous(), rstd = new_tensor(shape.of_statistics, value_type(dtype));
  const Tensor mean = centered ? new_tensor(shape.of_statistics, value_type(dtype)) : Tensor();

  if (shape.columns && Rows::fit(shape.columns, dtype, 1)) {
    const Tensor output = new_tensor(input.sizes(), dtype);
    Rows(shape.columns, 1, {input, output}, {weight, bias})
        .run(Launch("ops/norm/layer_norm")
                 .type("Element", dtype)
                 .type("Parameter", shape.parameter_type)
                 .type("Statistic", rstd.scalar_type())
                 .flag("Centered", centered)
                 .write("output", output)
                 .write("mean", mean)
                 .write("rstd", rstd)
                 .read("input", input)
                 .read("weight", weight)
                 .read("bias", bias)
                 .scalar("eps", eps, dtype));
    return {output, mean, rstd};
  }
  const DimMask dims = kAllDims << (input.dim() - normalized.size());
  if (centered) {
    compute_statistics(mean, rstd, input, dims, eps);
  } else {
    reduce(kRootMeanSquare, rstd, input, dims, rstd.scalar_type(), {eps, double(shape.columns)});
  }
  return {Normalize{input, shape.rows, shape.columns, 1, weight, bias, mean, rstd}.forward(), mean, rstd};
}

// The tensors are [rows][columns], and the statistics [rows][1].
Tensor input_gradient(const Shape& shape, const Tensor& grad, const Tensor& input, const Tensor& mean,
                      const Tensor& rstd, const Tensor& weight) {
  if (shape.columns && Rows::fit(shape.columns, input.scalar_type(), 2)) {
    const Tensor result = new_tensor(input.sizes(), input.scalar_type());
    Rows(shape.columns, 2, {input, grad, result}, {weight})
        .run(Launch("ops/norm/layer_norm_backward")
                 .type("Element", input.scalar_type())
                 .type("Parameter", shape.parameter_type)
                 .type("Statistic", rstd.scalar_type())
                 .flag("Centered", mean.defined())
                 .write("gradInput", result)
                 .read("gradOutput", grad)
                 .read("input", input)
                 .read("mean", mean)
                 .read("rstd", rstd)
                 .read("weight", weight));
    return result;
  }
  const Tensor moment = new_tensor(rstd.sizes(), rstd.scalar_type());
  const Tensor sum = mean.defined() ? new_tensor(rstd.sizes(), rstd.scalar_type()) : Tensor();
  const Tensor weighted = weight.defined() ? grad.mul(weight.flatten().to(rstd.scalar_type())) : grad;
  sum_gradient(sum, moment, weighted, input, mean, rstd, kColumns);
  return Normalize{input, shape.rows, shape.columns, 1, weight, {}, mean, rstd}.backward(grad, sum, moment);
}

// RMS norm has no mean.
std::tuple<Tensor, Tensor, Tensor> backward(const Tensor& grad_output, const Tensor& self,
                                            at::IntArrayRef normalized, const Tensor& saved_mean,
                                            const Tensor& saved_rstd, const Tensor& weight,
                                            const Tensor& bias, std::array<bool, 3> wanted) {
  const Shape shape("layer_norm_backward", self, normalized, {weight, bias});
  const Tensor input = self.contiguous().view({shape.rows, shape.columns});
  const Tensor grad = grad_output.to(self.scalar_type()).contiguous().view(input.sizes());
  const Tensor mean = as_statistic(saved_mean, self, {shape.rows, 1});
  const Tensor rstd = as_statistic(saved_rstd, self, {shape.rows, 1});
  const Tensor of_weight = wanted[1] ? new_tensor(normalized, shape.parameter_type) : Tensor();
  const Tensor of_bias = wanted[2] ? new_tensor(normalized, shape.parameter_type) : Tensor();
  if (wanted[1] || wanted[2]) {
    sum_gradient(wanted[2] ? of_bias.flatten() : of_bias, wanted[1] ? of_weight.flatten() : of_weight, grad,
                 input, mean, rstd, kRows);
  }
  return {wanted[0] ? input_gradient(shape, grad, input, mean, rstd, weight).view(self.sizes()) : Tensor(),
          of_weight, of_bias};
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> layer_norm(const Tensor& input, at::IntArrayRef normalized_shape,
                                              Optional weight, Optional bias, double eps) {
  return forward(true, input, normalized_shape, dense_or_undefined(weight), dense_or_undefined(bias), eps);
}

std::tuple<Tensor, Tensor, Tensor> layer_norm_backward(const Tensor& grad, const Tensor& input,
                                                       at::IntArrayRef normalized_shape, const Tensor& mean,
                                                       const Tensor& rstd, Optional weight, Optional bias,
                                                       std::array<bool, 3> wanted) {
  return backward(grad, input, normalized_shape, mean, rstd, dense_or_undefined(weight),
                  dense_or_undefined(bias), wanted);
}

std::tuple<Tensor, Tensor> rms_norm(const Tensor& input, at::IntArrayRef normalized_shape, Optional weight,
                                    std::optional<double> eps) {
  const double epsilon = input.scalar_type() == c10::kDouble ? std::numeric_limits<double>::epsilon()
                                                             : std::numeric_limits<float>::epsilon();
  const auto [output, mean, rstd] =
      forward(false, input, normalized_shape, dense_or_undefined(weight), {}, eps.value_or(epsilon));
  return {output, rstd};
}

std::tuple<Tensor, Tensor> rms_norm_backward(const Tensor& grad, const Tensor& input,
                                             at::IntArrayRef normalized_shape, const Tensor& rstd,
                                             Optional weight, std::array<bool, 2> wanted) {
  const auto [of_input, of_weight, of_bias] = backward(
      grad, input, normalized_shape, {}, rstd, dense_or_undefined(weight), {}, {wanted[0], wanted[1], false});
  return {of_input, of_weight};
}

}  // namespace metalops::ops
