// Softmax and its logarithm. Dense rows that fit in registers take one launch; the rest, a reduction and a
// map.
#include "generated/reduction/softmax.h"

#include "kernels/copy.h"
#include "kernels/map.h"
#include "kernels/reduce.h"
#include "kernels/rows.h"

namespace metalops::ops {
namespace {

using at::Tensor;

enum class Kind { Plain, Safe, Log };

// The length of the rows along `dim`, if they are the innermost and fit in registers.
std::optional<int64_t> held_columns(const Tensor& self, int64_t dim, int64_t held) {
  const int64_t columns = self.dim() ? self.size(dim) : 1;
  for (int64_t d = dim + 1; d < self.dim(); ++d) {
    if (self.size(d) != 1) return {};
  }
  return Rows::fit(columns, self.scalar_type(), held) ? std::optional(columns) : std::nullopt;
}

Tensor one_per_row(const Tensor& self, int64_t dim) {
  at::DimVector sizes(self.sizes());
  sizes[dim] = 1;
  return new_tensor(sizes, value_type(self.scalar_type()));
}

void forward(Kind kind, const Tensor& self, int64_t dim, const Tensor& out) {
  static const Reducer kWeights("ops/reduction/softmax_statistics", "SoftmaxStatistics", {"x"},
                                {"wantsLog", "safe"}, {.numbers = 2});
  static const Functor kSoftmax("ops/reduction/softmax_elements", "Softmax", {"x", "shift", "scale"});
  static const Functor kLogSoftmax("ops/reduction/softmax_elements", "LogSoftmax", {"x", "shift", "total"});
  dim = at::maybe_wrap_dim(dim, self.dim());
  if (self.numel() == 0) return;
  if (const auto columns = held_columns(self, dim, 1)) {
    const Tensor input = self.contiguous();
    return write_contiguous(out, [&](const Tensor& output) {
      Rows(*columns, 1, {input, output})
          .run(Launch("ops/reduction/softmax")
                   .type("Out", output.scalar_type())
                   .type("In", input.scalar_type())
                   .flag("Log", kind == Kind::Log)
                   .write("output", output)
                   .read("input", input)
                   .u32("safe", kind == Kind::Safe));
    });
  }
  const Tensor shift = one_per_row(self, dim), factor = one_per_row(self, dim);
  reduce(kWeights, {shift, factor}, self, DimMask().set(dim), shift.scalar_type(),
         {double(kind == Kind::Log), double(kind == Kind::Safe)});
  map(pointwise(out, {self, shift, factor}, Result::Common), kind == Kind::Log ? kLogSoftmax : kSoftmax);
}

void backward(bool log, const Tensor& grad, const Tensor& output, int64_t dim, const Tensor& out) {
  static const Functor kSoftmax("ops/reduction/softmax_elements", "SoftmaxGradient", {"dy", "y", "total"});
  static const Functor kLogSoftmax("ops/reduction/softmax_elements", "LogSoftmaxGradient",
                                   {"dy", "y", "total"});
  TORCH_CHECK(grad.sizes() == output.sizes() && grad.dtype() == output.dtype(),
              "softmax backward: expected a gradient like the output, ", output.dtype(), output.sizes(),
              ", but got ", grad.dtype(), grad.sizes());
  dim = at::maybe_wrap_dim(dim, grad.dim());
  if (grad.numel() == 0) return;
  if (const auto columns = held_columns(grad, dim, 2)) {
    const Tensor dy = grad.contiguous(), y = output.contiguous();
    return write_contiguous(out, [&](const Tensor& dx) {
      Rows(*columns, 2, {dy, y, dx})
          .run(Launch("ops/reduction/softmax_backward")
                   .type("Out", dx.scalar_type())
                   .type("In", y.scalar_type())
                   .flag("Log", log)
                   .write("gradInput", dx)
                   .read("gradOutput", dy)
                   .read("output", y));
    });
  }
  const Tensor total = one_per_row(grad, dim);
  if (log) {
    reduce(kSum, total, grad, DimMask().set(dim), total.scalar_type());
  } else {
    reduce(kDot, total, {grad, output}, DimMask().set(dim), total.scalar_type());
  }
  map(pointwise(out, {grad, output, total}, Result::Common), log ? kLogSoftmax : kSoftmax);
}

}  // namespace

void softmax(const Tensor& self, int64_t dim, bool, const Tensor& out) {
  forward(Kind::Plain, self, dim, out);
}

void log_softmax(const Tensor& self, int64_t dim, bool, const Tensor& out) {
  forward(Kind::Log, self, dim, out);
}

Tensor safe_softmax(const Tensor& self, int64_t dim, std::optional<at::ScalarType> dtype) {
  const Tensor out = new_tensor(self.sizes(), dtype.value_or(self.scalar_type()));
  TORCH_CHECK_NOT_IMPLEMENTED(out.is_floating_point(), "\"softmax\" not implemented for '", out.scalar_type(),
                              "'");
  forward(Kind::Safe, self.to(out.scalar_type()), dim, out);
  return out;
}

void softmax_backward(const Tensor& grad, const Tensor& output, int64_t dim, at::ScalarType,
                      const Tensor& out) {
  backward(false, grad, output, dim, out);
}

void log_softmax_backward(const Tensor& grad, const Tensor& output, int64_t dim, at::ScalarType,
                          const Tensor& out) {
  backward(true, grad, output, dim, out);
}

}  // namespace metalops::ops
