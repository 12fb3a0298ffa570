// Sums, products, extremes, truth tests, variances and vector norms.
#include "generated/reduction/reduction.h"

#include <ATen/native/ReduceOpsUtils.h>
#include <ATen/ops/complex.h>
#include <ATen/ops/imag.h>
#include <ATen/ops/real.h>

#include "kernels/copy.h"
#include "kernels/reduce.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using Dims = at::OptionalIntArrayRef;
using Dtype = std::optional<at::ScalarType>;
using Correction = const std::optional<at::Scalar>&;

const Reducer kMax("ops/reduction/extremes", "Max");
const Reducer kMin("ops/reduction/extremes", "Min");
const Reducer kArgMax("ops/reduction/extremes", "ArgMax", {"x"}, {}, {.indexed = true});
const Reducer kArgMin("ops/reduction/extremes", "ArgMin", {"x"}, {}, {.indexed = true});
const Reducer kAll("ops/reduction/bitwise", "All");
const Reducer kAny("ops/reduction/bitwise", "Any");

// No dimensions, like none given, mean all of them.
DimMask mask_of(const Tensor& self, Dims dims) {
  return at::native::make_dim_mask(dims, self.dim());
}

DimMask mask_of(const Tensor& self, std::optional<int64_t> dim) {
  return dim ? DimMask().set(at::maybe_wrap_dim(*dim, self.dim())) : kAllDims;
}

Tensor new_result(const Tensor& self, DimMask dims, bool keepdim, c10::ScalarType dtype) {
  return new_tensor(at::native::shape_from_dim_mask(self, dims, keepdim), dtype);
}

// How many elements of `self` go into each of `out`.
double count_of(const Tensor& self, const Tensor& out) {
  return self.numel() / std::max<int64_t>(out.numel(), 1);
}

Tensor extreme_of_all(const Reducer& reducer, const char* name, const Tensor& self) {
  TORCH_CHECK(self.numel() > 0, name, "(): Expected reduction dim to be specified for input.numel() == 0. ",
              "Specify the reduction dim with the 'dim' argument.");
  const Tensor out = new_tensor({}, self.scalar_type());
  reduce(reducer, out, self, kAllDims, self.scalar_type());
  return out;
}

// The variance, or with `root` the standard deviation; and the mean if it is wanted.
std::tuple<Tensor, Tensor> variance(const char* name, const Tensor& self, Dims dim, Correction correction,
                                    bool keepdim, bool root, bool with_mean) {
  static const Reducer kVariance("ops/reduction/variance", "Variance", {"x"}, {"freedom", "wantsRoot"},
                                 {.numbers = 3});
  if (self.is_complex()) {
    const auto [of_real, real] = variance(name, at::real(self), dim, correction, keepdim, false, with_mean);
    const auto [of_imag, imag] = variance(name, at::imag(self), dim, correction, keepdim, false, with_mean);
    of_real.add_(of_imag);
    return {root ? of_real.sqrt_() : of_real, with_mean ? at::complex(real, imag) : Tensor()};
  }
  const DimMask dims = mask_of(self, dim);
  const Tensor out = new_result(self, dims, keepdim, self.scalar_type());
  const Tensor mean = with_mean ? new_tensor(out.sizes(), self.scalar_type()) : Tensor();
  const double count = count_of(self, out), freedom = count - correction.value_or(1).toDouble();
  if (freedom <= 0) {
    TORCH_WARN(name, "(): degrees of freedom is <= 0. Correction should be strictly less than the reduction ",
               "factor (input numel divided by output numel).");
  }
  reduce(kVariance, {out, mean}, self, dims, self.scalar_type(),
         {count ? std::max(freedom, 0.0) : 0, double(root)});
  return {out, mean};
}

const Reducer& norm_reducer(double p) {
  static const Reducer kZero("kernels/reducers/norm", "Norm0");
  static const Reducer kOne("kernels/reducers/norm", "Norm1");
  static const Reducer kLargest("kernels/reducers/norm", "NormMax");
  static const Reducer kSmallest("kernels/reducers/norm", "NormMin");
  static const Reducer kOther("kernels/reducers/norm", "NormP", {"x"}, {"p", "inverseP"});
  if (std::isinf(p)) return p > 0 ? kLargest : kSmallest;
  return p == 0 ? kZero : p == 1 ? kOne : p == 2 ? kLength : kOther;
}

}  // namespace

void sum(const Tensor& self, Dims dim, bool, Dtype, const Tensor& out) {
  reduce(kSum, out, self, mask_of(self, dim), out.scalar_type());
}

Tensor nansum(const Tensor& self, Dims dim, bool keepdim, Dtype dtype) {
  static const Reducer kNanSum("ops/reduction/nansum", "NanSum");
  const c10::ScalarType type = at::native::get_dtype_from_self(self, dtype, true);
  if (!self.is_floating_point()) return self.sum(dim, keepdim, type);
  if (c10::isIntegralType(type, true)) return self.nan_to_num().sum(dim, keepdim, type);
  const Tensor out = new_result(self, mask_of(self, dim), keepdim, type);
  reduce(kNanSum, out, self, mask_of(self, dim), type);
  return out;
}

void mean(const Tensor& self, Dims dim, bool, Dtype, const Tensor& out) {
  static const Reducer kMean("ops/reduction/mean", "Mean", {"x"}, {"count"});
  reduce(kMean, out, self, mask_of(self, dim), value_type(out.scalar_type()), {count_of(self, out)});
}

void prod(const Tensor& self, int64_t dim, bool, Dtype, const Tensor& out) {
  reduce(kProduct, out, self, mask_of(self, std::optional(dim)), out.scalar_type());
}

Tensor prod(const Tensor& self, Dtype dtype) {
  const Tensor out = new_tensor({}, at::native::get_dtype_from_self(self, dtype, true));
  reduce(kProduct, out, self, kAllDims, out.scalar_type());
  return out;
}

Tensor count_nonzero(const Tensor& self, at::IntArrayRef dim) {
  const DimMask dims = mask_of(self, Dims(dim));
  const Tensor out = new_result(self, dims, false, c10::kLong);
  reduce(kSum, out, self, dims, c10::kBool);
  return out;
}

// A float counts as the bits of its float64.
void hash_tensor(const Tensor& self, at::IntArrayRef dim, bool, int64_t mode, const Tensor& out) {
  static const Reducer kXor("ops/reduction/bitwise", "Xor");
  TORCH_CHECK(mode == 0, "Unknown hash_tensor mode: ", mode);
  const Tensor bits = self.is_floating_point() ? self.to(c10::kDouble).view(c10::kLong) : self;
  reduce(kXor, out.view(c10::kLong), bits, mask_of(self, Dims(dim)), c10::kLong);
}

void amax(const Tensor& self, at::IntArrayRef dim, bool, const Tensor& out) {
  reduce(kMax, out, self, mask_of(self, Dims(dim)), self.scalar_type());
}

void amin(const Tensor& self, at::IntArrayRef dim, bool, const Tensor& out) {
  reduce(kMin, out, self, mask_of(self, Dims(dim)), self.scalar_type());
}

void aminmax(const Tensor& self, std::optional<int64_t> dim, bool, const Tensor& min, const Tensor& max) {
  static const Reducer kRange("ops/reduction/extremes", "MinMax", {"x"}, {}, {.numbers = 2});
  reduce(kRange, {min, max}, self, mask_of(self, dim), self.scalar_type());
}

Tensor max(const Tensor& self) {
  return extreme_of_all(kMax, "max", self);
}

Tensor min(const Tensor& self) {
  return extreme_of_all(kMin, "min", self);
}

void max(const Tensor& self, int64_t dim, bool, const Tensor& values, const Tensor& indices) {
  reduce(kArgMax, {values, indices}, self, mask_of(self, std::optional(dim)), self.scalar_type());
}

void min(const Tensor& self, int64_t dim, bool, const Tensor& values, const Tensor& indices) {
  reduce(kArgMin, {values, indices}, self, mask_of(self, std::optional(dim)), self.scalar_type());
}

void argmax(const Tensor& self, std::optional<int64_t> dim, bool, const Tensor& out) {
  reduce(kArgMax, {Tensor(), out}, self, mask_of(self, dim), self.scalar_type());
}

void argmin(const Tensor& self, std::optional<int64_t> dim, bool, const Tensor& out) {
  reduce(kArgMin, {Tensor(), out}, self, mask_of(self, dim), self.scalar_type());
}

// For these two, an empty list of dimensions reduces none.
void all(const Tensor& self, Dims dim, bool, const Tensor& out) {
  reduce(kAll, out, self, at::native::make_dim_mask(dim, self.dim(), true), c10::kBool);
}

void any(const Tensor& self, Dims dim, bool, const Tensor& out) {
  reduce(kAny, out, self, at::native::make_dim_mask(dim, self.dim(), true), c10::kBool);
}

void all(const Tensor& self, int64_t dim, bool keepdim, const Tensor& out) {
  ops::all(self, Dims(at::IntArrayRef(dim)), keepdim, out);
}

void any(const Tensor& self, int64_t dim, bool keepdim, const Tensor& out) {
  ops::any(self, Dims(at::IntArrayRef(dim)), keepdim, out);
}

void all(const Tensor& self, const Tensor& out) {
  ops::all(self, Dims(), false, out);
}

void any(const Tensor& self, const Tensor& out) {
  ops::any(self, Dims(), false, out);
}

Tensor var(const Tensor& self, Dims dim, Correction correction, bool keepdim) {
  return std::get<0>(variance("var", self, dim, correction, keepdim, false, false));
}

Tensor standard_deviation(const Tensor& self, Dims dim, Correction correction, bool keepdim) {
  return std::get<0>(variance("std", self, dim, correction, keepdim, true, false));
}

std::tuple<Tensor, Tensor> var_mean(const Tensor& self, Dims dim, Correction correction, bool keepdim) {
  return variance("var_mean", self, dim, correction, keepdim, false, true);
}

std::tuple<Tensor, Tensor> std_mean(const Tensor& self, Dims dim, Correction correction, bool keepdim) {
  return variance("std_mean", self, dim, correction, keepdim, true, true);
}

void vector_norm(const Tensor& self, const at::Scalar& ord, Dims dim, bool, Dtype, const Tensor& out) {
  // The norm of one element is its magnitude, even where its power would overflow.
  const double p = ord.toDouble() != 0 && count_of(self, out) == 1 ? INFINITY : ord.toDouble();
  const Tensor real = self.is_complex() ? self.to(c10::toComplexType(out.scalar_type())).abs() : self;
  reduce(norm_reducer(p), out, real, mask_of(self, dim), out.scalar_type(), {p, 1 / p});
}

void norm(const Tensor& self, at::OptionalScalarRef p, at::IntArrayRef dim, bool keepdim, const Tensor& out) {
  vector_norm(self, p.has_value() ? p.get() : 2, dim, keepdim, {}, out);
}

void norm(const Tensor& self, at::OptionalScalarRef p, at::IntArrayRef dim, bool keepdim, at::ScalarType,
          const Tensor& out) {
  ops::norm(self, p, dim, keepdim, out);
}

Tensor trace(const Tensor& self) {
  TORCH_CHECK(self.dim() == 2, "trace: expected a matrix, but got tensor with dim ", self.dim());
  return self.diagonal().sum();
}

}  // namespace metalops::ops
