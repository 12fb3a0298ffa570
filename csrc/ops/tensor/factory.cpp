// Tensors made from numbers alone. Mirrors shaders/ops/tensor/factory.slang.
#include "generated/tensor/factory.h"

#include <ATen/MemoryOverlap.h>
#include <ATen/native/RangeUtils.h>
#include <ATen/ops/pow.h>
#include <c10/core/DefaultDtype.h>

#include "kernels/complex.h"
#include "kernels/copy.h"
#include "kernels/map.h"

namespace metalops::ops {
namespace {

// Element i is first + i step before `midpoint`, and last - (count - 1 - i) step from there on.
struct Sequence {
  enum class Finish { None, Scale, Power };

  c10::ScalarType compute;
  c10::Scalar first, step, last = 0;
  int64_t midpoint = kMaxIndex;
  Finish finish = Finish::None;
  double operand = 0;  // the base of Power, or the factor that Scale applies twice

  at::Tensor& write(at::Tensor& out, int64_t count) const {
    if (out.numel() != count) out.resize_({count});
    at::assert_no_internal_overlap(out);
    const c10::ScalarType real = compute == c10::kDouble ? compute : c10::kFloat;
    write_contiguous(out, [&](const at::Tensor& dense) {
      Launch("ops/tensor/factory")
          .type("Out", out.scalar_type())
          .type("Compute", compute)
          .type("Real", real)
          .constant("Finish", static_cast<int>(finish))
          .write("output", dense)
          .scalar("first", first, compute)
          .scalar("step", step, compute)
          .scalar("last", last, compute)
          .scalar("operand", operand, real)
          .u32("count", count)
          .u32("midpoint", midpoint)
          .run_threads(count);
    });
    return out;
  }
};

at::Tensor& write_steps(const at::Scalar& start, const at::Scalar& step, int64_t count, at::Tensor& out) {
  if (!out.is_floating_point()) return Sequence{c10::kLong, start.toLong(), step.toLong()}.write(out, count);
  if (out.scalar_type() == c10::kDouble) return Sequence{c10::kDouble, start, step}.write(out, count);
  // The CPU computes in float64, which a device may lack. 62-bit fixed point is as good.
  const double first = start.toDouble(), stride = count > 1 ? step.toDouble() : 0;
  int exponent;
  std::frexp(std::max(std::abs(first), std::abs(first + stride * (count - 1))), &exponent);
  const int half = std::clamp((exponent - 60) / 2, -126, 127);
  const auto fixed = [&](double value) {
    return static_cast<int64_t>(std::llround(std::ldexp(value, -2 * half)));
  };
  return Sequence{.compute = c10::kLong,
                  .first = fixed(first),
                  .step = fixed(stride),
                  .finish = Sequence::Finish::Scale,
                  .operand = std::exp2(half)}
      .write(out, count);
}

// From both ends, so that both are exact.
Sequence between(const at::Scalar& start, const at::Scalar& end, int64_t steps, c10::ScalarType compute) {
  TORCH_CHECK(steps >= 0, "number of steps must be non-negative");
  if (steps < 2) return {compute, start, 0};
  const double step = compute == c10::kFloat ? (end.toFloat() - start.toFloat()) / (steps - 1)
                                             : (end.toDouble() - start.toDouble()) / (steps - 1);
  return {compute, start, step, end, steps / 2};
}

c10::ScalarType widest_float() {
  return properties().float64 ? c10::kDouble : c10::kFloat;
}

void check_not_bool(const char* op, const at::Tensor& out) {
  TORCH_CHECK_NOT_IMPLEMENTED(out.scalar_type() != c10::kBool, "\"", op, "\" not implemented for 'Bool'");
}

}  // namespace

at::Tensor& arange(const at::Scalar& start, const at::Scalar& end, const at::Scalar& step, at::Tensor& out) {
  check_not_bool("arange", out);
  using at::native::compute_arange_size;
  const auto size = out.scalar_type() == c10::kLong            ? compute_arange_size<int64_t>
                    : out.scalar_type() == c10::kComplexDouble ? compute_arange_size<c10::complex<double>>
                                                               : compute_arange_size<double>;
  const int64_t count = size(start, end, step);
  if (!out.is_complex()) return write_steps(start, step, count, out);
  if (out.numel() != count) out.resize_({count});
  for (const int i : {0, 1}) {
    at::Tensor numbers = part(out, i);
    write_steps(part(start, i), part(step, i), count, numbers);
  }
  return out;
}

at::Tensor& range(const at::Scalar& start, const at::Scalar& end, const at::Scalar& step, at::Tensor& out) {
  check_not_bool("range", out);
  at::native::arange_check_bounds(start, end, step);
  return write_steps(start, step,
                     static_cast<int64_t>((end.toDouble() - start.toDouble()) / step.toDouble() + 1), out);
}

at::Tensor& linspace(const at::Scalar& start, const at::Scalar& end, int64_t steps, at::Tensor& out) {
  if (steps > 1) check_not_bool("linspace", out);
  if (out.is_complex()) {
    TORCH_CHECK(steps >= 0, "number of steps must be non-negative");
    if (out.numel() != steps) out.resize_({steps});
    for (const int i : {0, 1}) {
      at::Tensor numbers = part(out, i);
      ops::linspace(part(start, i), part(end, i), steps, numbers);
    }
    return out;
  }
  if (out.is_floating_point())
    return between(start, end, steps, value_type(out.scalar_type())).write(out, steps);
  return between(start.toLong(), end.toLong(), steps, widest_float()).write(out, steps);
}

at::Tensor& logspace(const at::Scalar& start, const at::Scalar& end, int64_t steps, double base,
                     at::Tensor& out) {
  if (steps > 1) check_not_bool("logspace", out);
  if (out.is_complex()) {
    at::Tensor exponents = new_tensor({0}, c10::toComplexType(widest_float()));
    const at::Tensor powers = at::pow(base, ops::linspace(start, end, steps, exponents));
    if (out.numel() != steps) out.resize_({steps});
    return out.copy_(powers.view(out.sizes()));
  }
  // For an integer output, the CPU truncates the exponents at both ends.
  const auto end_of = [&](const at::Scalar& x) {
    return steps < 2 || out.is_floating_point() ? x : at::Scalar(x.toLong());
  };
  Sequence exponents = between(end_of(start), end_of(end), steps, widest_float());
  exponents.finish = Sequence::Finish::Power;
  exponents.operand = base;
  return exponents.write(out, steps);
}

at::Tensor& eye(int64_t n, int64_t m, at::Tensor& out) {
  TORCH_CHECK(n >= 0, "n must be greater or equal to 0, got ", n);
  TORCH_CHECK(m >= 0, "m must be greater or equal to 0, got ", m);
  out.resize_({n, m}).zero_().diagonal().fill_(1);
  return out;
}

at::Tensor& eye(int64_t n, at::Tensor& out) {
  return ops::eye(n, n, out);
}

// The iterator's input counts from 0.
void kaiser_window(at::TensorIteratorBase& iter, int64_t length, double beta) {
  static const Functor kKaiser("ops/tensor/kaiser_window", "KaiserWindow", {"n"}, {"last", "beta"});
  map(iter, kKaiser, {length - 1, beta});
}

at::Tensor efficient_zeros(at::IntArrayRef size, std::optional<at::ScalarType> dtype,
                           std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>) {
  return new_tensor({}, dtype.value_or(c10::get_default_dtype_as_scalartype())).zero_().expand(size);
}

}  // namespace metalops::ops
