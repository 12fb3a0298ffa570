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
// The input's gradient sums those of the parameters on its way, if each team then has enough rows to make its
// partial sums little to write. The rows are shared between this many threads for each compute unit.
constexpr int64_t kMinTurns = 4, kMaxTurns = 256, kThreadsPerUnit = 512;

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
struct Gradients {
  bool fit(int64_t held) const {
    return shape.columns && Rows::fit(shape.columns, input.scalar_type(), held);
  }

  void launch(const Rows& rows, const Tensor& result, const Tensor& partials = {}, int64_t turns = 1) const {
    rows.run(Launch("ops/norm/layer_norm_backward")
                 .type("Element", input.scalar_type())
                 .type("Parameter", shape.parameter_type)
                 .type("Statistic", rstd.scalar_type())
                 .flag("Centered", mean.defined())
                 .constant("Sums", partials.defined() ? partials.size(1) : 0)
                 .write("gradInput", result)
                 .write("partials", partials)
                 .read("gradOutput", grad)
                 .read("input", input)
                 .read("mean", mean)
                 .read("rstd", rstd)
                 .read("weight", weight)
                 .u32("turns", turns),
             turns);
  }

  Tensor of_input() const {
    if (fit(2)) {
      const Tensor result = new_tensor(input.sizes(), input.scalar_type());
      launch(Rows(shape.columns, 2, {input, grad, result}, {weight}), result);
      return result;
    }
    const Tensor moment = new_tensor(rstd.sizes(), rstd.scalar_type());
    const Tensor sum = mean.defined() ? new_tensor(rstd.sizes(), rstd.scalar_type()) : Tensor();
    const Tensor weighted = weight.defined() ? grad.mul(weight.flatten().to(rstd.scalar_type())) : grad;
    sum_gradient(sum, moment, weighted, input, mean, rstd, kColumns);
    return Normalize{input, shape.rows, shape.columns, 1, weight, {}, mean, rstd}.backward(grad, sum, moment);
  }

  // Reads the tensors once for all the gradients, and returns the input's; or nothing, if that doesn't pay.
  Tensor of_all(const Tensor& of_weight, const Tensor& of_bias) const {
    static const Reducer kPair("ops/norm/group_norm", "SumPair", {"x", "y"}, {}, {.numbers = 2});
    // It holds four rows' worth. Where registers allow, it still takes the smaller teams of two, which on an
    // H100 were a tenth faster.
    if (!fit(4)) return {};
    const Rows rows(shape.columns, properties().has_few_registers() ? 4 : 2, {input, grad}, {weight});
    const int64_t threads = kThreadsPerUnit * properties().compute_units;
    const int64_t turns = std::min(ceil_div(shape.rows * rows.team(), threads), kMaxTurns);
    if (turns < kMinTurns) return {};
    const int64_t teams = rows.groups(turns) * rows.group_size() / rows.team();
    const Tensor partials = new_tensor({teams, of_bias.defined() ? 2 : 1, shape.columns}, rstd.scalar_type());
    const Tensor result = new_tensor(input.sizes(), input.scalar_type());
    launch(rows, result, partials, turns);
    if (of_bias.defined()) {
      reduce(kPair, {of_weight, of_bias}, partials.unbind(1), kRows, partials.scalar_type());
    } else {
      reduce(kSum, of_weight, partials.squeeze(1), kRows, partials.scalar_type());
    }
    return result;
  }

  const Shape& shape;
  const Tensor &grad, &input, &mean, &rstd, &weight;
};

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
  const Tensor of_weight = wanted[1] ? new_tensor({shape.columns}, shape.parameter_type) : Tensor();
  const Tensor of_bias = wanted[2] ? new_tensor({shape.columns}, shape.parameter_type) : Tensor();
  const Gradients gradients{shape, grad, input, mean, rstd, weight};
  Tensor of_input = wanted[0] && wanted[1] ? gradients.of_all(of_weight, of_bias) : Tensor();
  if (!of_input.defined()) {
    if (wanted[1] || wanted[2]) sum_gradient(of_bias, of_weight, grad, input, mean, rstd, kRows);
    if (wanted[0]) of_input = gradients.of_input();
  }
  const auto shaped = [](const Tensor& t, at::IntArrayRef sizes) {
    return !t.defined() || t.sizes() == sizes ? t : t.view(sizes);
  };
  return {shaped(of_input, self.sizes()), shaped(of_weight, normalized), shaped(of_bias, normalized)};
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
