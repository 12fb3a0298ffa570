// Ops that write through indices.
#include "generated/indexing/scatter.h"

#include <ATen/MemoryOverlap.h>
#include <ATen/native/ReductionType.h>

#include "kernels/copy.h"
#include "kernels/indexed.h"

namespace metalops::ops {
namespace {

using at::native::ReductionType;

const IndexRule kScatter{{Fault::Type::Runtime, "scatter: index out of bounds"}};

// Starts `out` as a copy of `self`.
const at::Tensor& start_from(const at::Tensor& self, const at::Tensor& out) {
  return out.is_same(self) ? out : out.copy_(self);
}

void scatter_with(std::optional<ReductionType> reduction, const at::Tensor& self, int64_t dim,
                  const at::Tensor& index, const at::Tensor& src, const at::Tensor& out,
                  const IndexRule& rule = kScatter) {
  start_from(self, out);
  if (index.numel() == 0) return;
  const auto indexed = Indexed::elements(src, out, c10::maybe_wrap_dim(dim, self.dim()), index, rule);
  reduction ? indexed.accumulate(*reduction) : indexed.scatter();
}

c10::Scalar identity_of(ReductionType reduction, c10::ScalarType dtype) {
  if (reduction != ReductionType::MAX && reduction != ReductionType::MIN)
    return reduction == ReductionType::PROD;
  const bool lowest = reduction == ReductionType::MAX;
  if (c10::isFloatingType(dtype)) return lowest ? -INFINITY : INFINITY;
  if (dtype == c10::kBool) return !lowest;
  if (dtype == c10::kByte) return lowest ? 0 : 255;
  return (lowest ? INT64_MIN : INT64_MAX) >> (64 - 8 * c10::elementSize(dtype));
}

// `pair(plain, table)` gives the Indexed of either op that reduces by name.
void reduce_into(const at::Tensor& out, const at::Tensor& source, std::string_view name, bool include_self,
                 c10::function_ref<Indexed(const at::Tensor&, const at::Tensor&)> pair) {
  const ReductionType reduction = at::native::get_reduction_enum(name);
  const auto repeated = [&](const c10::Scalar& value, c10::ScalarType dtype) {
    return number_tensor(value, dtype).expand(source.sizes());
  };
  if (!include_self)
    pair(repeated(identity_of(reduction, out.scalar_type()), out.scalar_type()), out).scatter();
  if (reduction != ReductionType::MEAN) return pair(source, out).accumulate(reduction);

  pair(source, out).accumulate();
  const at::Tensor counts = new_tensor(out.sizes(), c10::kInt).fill_(int{include_self});
  pair(repeated(1, c10::kInt), counts).accumulate();
  counts.clamp_min_(1);
  // In float32 for half types, which cannot hold a large count.
  out.is_floating_point() ? out.copy_(out.to(value_type(out.scalar_type())).div(counts))
                          : out.div_(counts, "floor");
}

}  // namespace

void scatter(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Tensor& src,
             const at::Tensor& out) {
  scatter_with(std::nullopt, self, dim, index, src, out);
}

void scatter(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Scalar& value,
             const at::Tensor& out) {
  scatter_with(std::nullopt, self, dim, index, number_tensor(value, self.scalar_type()), out);
}

void scatter(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Tensor& src,
             std::string_view reduce, const at::Tensor& out) {
  scatter_with(at::native::get_operator_enum(reduce, false), self, dim, index, src, out);
}

void scatter(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Scalar& value,
             std::string_view reduce, const at::Tensor& out) {
  ops::scatter(self, dim, index, number_tensor(value, self.scalar_type()), reduce, out);
}

void scatter_add(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Tensor& src,
                 const at::Tensor& out) {
  static const IndexRule kRule{{Fault::Type::Runtime, "scatter_add: index out of bounds"}};
  scatter_with(ReductionType::SUM, self, dim, index, src, out, kRule);
}

void scatter_reduce(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Tensor& src,
                    std::string_view reduce, bool include_self, const at::Tensor& out) {
  static const IndexRule kRule{{Fault::Type::Runtime, "scatter_reduce: index out of bounds"}};
  start_from(self, out);
  if (index.numel() == 0) return;
  reduce_into(out, src, reduce, include_self, [&](const at::Tensor& plain, const at::Tensor& table) {
    return Indexed::elements(plain, table, c10::maybe_wrap_dim(dim, self.dim()), index, kRule);
  });
}

void index_reduce(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Tensor& source,
                  std::string_view reduce, bool include_self, const at::Tensor& out) {
  static const IndexRule kRule{{Fault::Type::Index, "index_reduce: index out of range in self"}};
  reduce_into(start_from(self, out), source, reduce, include_self,
              [&](const at::Tensor& plain, const at::Tensor& table) {
                return Indexed::slices(plain, table, dim, index, kRule);
              });
}

void index_add(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Tensor& source,
               const at::Scalar& alpha, const at::Tensor& out) {
  static const IndexRule kRule{{Fault::Type::Index, "index_add: index out of range in self"}};
  const bool plain = alpha.isBoolean() ? alpha.toBool() : alpha.equal(1);
  const at::Tensor scaled = plain ? source
                            : self.is_floating_point()
                                ? source.mul(alpha)
                                : source.mul(number_tensor(alpha, source.scalar_type()));
  Indexed::slices(scaled, start_from(self, out), dim, index, kRule).accumulate();
}

void index_copy(const at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Tensor& source,
                const at::Tensor& out) {
  static const IndexRule kRule{{Fault::Type::Index, "index_copy: index out of bounds"}};
  at::DimVector sizes(self.sizes());
  if (self.dim()) sizes[dim] = index.numel();
  Indexed::slices(source.dim() ? source : source.expand(sizes), start_from(self, out), dim, index, kRule)
      .scatter();
}

at::Tensor& index_fill_(at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Tensor& value) {
  static const IndexRule kRule{{Fault::Type::Index, "index_fill: index out of bounds"}, true};
  TORCH_CHECK(value.dim() == 0,
              "index_fill_ only supports a 0-dimensional value tensor, but got tensor with ", value.dim(),
              " dimension(s).");
  TORCH_CHECK_INDEX(index.scalar_type() == c10::kLong, "index_fill_(): Expected dtype int64 for index.");
  TORCH_CHECK(index.dim() <= 1, "Index has to be a vector/scalar");
  warn_if_expanded("index_fill_", self);
  at::assert_no_overlap(self, index);
  dim = c10::maybe_wrap_dim(dim, self.dim());
  at::DimVector sizes = self.dim() ? at::DimVector(self.sizes()) : at::DimVector{1};
  sizes[dim] = index.numel();
  const bool ready =
      value.device() == self.device() && value.dtype() == self.dtype() && !value.is_alias_of(self);
  const at::Tensor number = ready ? value : new_tensor({}, self.scalar_type()).fill_(value);
  Indexed::slices(number.expand(sizes), self, dim, index, kRule).scatter();
  return self;
}

at::Tensor& index_fill_(at::Tensor& self, int64_t dim, const at::Tensor& index, const at::Scalar& value) {
  return ops::index_fill_(self, dim, index, number_tensor(value, self.scalar_type()));
}

at::Tensor& put_(at::Tensor& self, const at::Tensor& index, const at::Tensor& source, bool accumulate) {
  static const IndexRule kRule{{Fault::Type::Index, "put: index out of range"}, true};
  TORCH_CHECK(index.scalar_type() == c10::kLong, "put_(): Expected a long tensor for index, but got ",
              index.scalar_type());
  TORCH_CHECK(self.dtype() == source.dtype(),
              "put_(): self and source expected to have the same dtype, but got self.dtype = ", self.dtype(),
              " and source.dtype = ", source.dtype());
  TORCH_CHECK_INDEX(
      source.numel() == index.numel(),
      "put_(): Expected source and index to have the same number of elements, but got source.numel() = ",
      source.numel(), ", index.numel() = ", index.numel());
  at::assert_no_internal_overlap(self);
  at::assert_no_overlap(self, index);
  at::assert_no_overlap(self, source);
  write_contiguous(self, [&](const at::Tensor& table) {
    const auto indexed = Indexed::flat(source.reshape(index.sizes()), start_from(self, table), index, kRule);
    accumulate ? indexed.accumulate() : indexed.scatter();
  });
  return self;
}

}  // namespace metalops::ops
