// Sorting, order statistics, and searching in what is sorted. Mirrors shaders/ops/sort/search.slang.
#include "generated/sort/sort.h"

#include <ATen/ops/result_type.h>

#include "kernels/copy.h"
#include "ops/sort/rows.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// With more test elements than this, `isin` sorts them instead of comparing every pair.
constexpr int64_t kMaxComparedElements = 32;

using Pair = std::tuple<Tensor, Tensor>;

void choose_along(const Tensor& self, int64_t dim, const Choice& choice, const Tensor& values,
                  const Tensor& indices) {
  if (values.numel() == 0) return;
  const auto as_rows = [&](const Tensor& tensor) {
    return tensor.dim() ? tensor.transpose(dim, -1) : tensor.view(1);
  };
  // Values are fetched from the input while others are being written.
  const Tensor input = self.is_alias_of(values) || self.is_alias_of(indices)
                           ? as_rows(self).clone(at::MemoryFormat::Contiguous)
                           : as_rows(self).contiguous();
  write_contiguous(as_rows(values), [&](const Tensor& dense_values) {
    write_contiguous(as_rows(indices), [&](const Tensor& dense_indices) {
      choose_in_rows(dense_values, dense_indices, input, choice);
    });
  });
}

int64_t length_of(const Tensor& self, int64_t dim) {
  dim = c10::maybe_wrap_dim(dim, self.dim());
  return self.dim() ? self.size(dim) : 1;
}

Pair choose_one(const char* op, const Tensor& self, int64_t dim, bool keepdim, const Choice& choice) {
  TORCH_CHECK_INDEX(length_of(self, dim) > 0, op, "(): Expected reduction dim ", dim,
                    " to have non-zero size.");
  dim = c10::maybe_wrap_dim(dim, self.dim());
  at::DimVector sizes(self.sizes());
  if (self.dim()) sizes[dim] = 1;
  const Tensor values = new_tensor(sizes, self.scalar_type()), indices = new_tensor(sizes, c10::kLong);
  choose_along(self, dim, choice, values, indices);
  if (!keepdim && self.dim()) {
    values.squeeze_(dim);
    indices.squeeze_(dim);
  }
  return {values, indices};
}

Pair median_along(const Tensor& self, int64_t dim, bool keepdim, Choice::Kind kind) {
  TORCH_CHECK_NOT_IMPLEMENTED(self.scalar_type() != c10::kBool, "\"median\" not implemented for 'Bool'");
  return choose_one("median", self, dim, keepdim, {kind});
}

Tensor median_of_all(const Tensor& self, Choice::Kind kind) {
  if (self.numel() == 0) return new_tensor({}, c10::kFloat).fill_(NAN).to(self.scalar_type());
  return std::get<0>(median_along(self.flatten(), 0, false, kind));
}

Tensor on_device(const at::Scalar& number, const Tensor& like) {
  return new_tensor({}, at::result_type(like, number)).fill_(number);
}

}  // namespace

void sort(const Tensor& self, std::optional<bool>, int64_t dim, bool descending, const Tensor& values,
          const Tensor& indices) {
  choose_along(self, dim, {Choice::UpToRank, length_of(self, dim) - 1, descending}, values, indices);
}

void topk(const Tensor& self, int64_t k, int64_t dim, bool largest, bool, const Tensor& values,
          const Tensor& indices) {
  choose_along(self, dim, {Choice::UpToRank, k - 1, largest}, values, indices);
}

Pair kthvalue(const Tensor& self, int64_t k, int64_t dim, bool keepdim) {
  TORCH_CHECK_NOT_IMPLEMENTED(self.dim() == 0 || self.scalar_type() != c10::kBool,
                              "\"kthvalue\" not implemented for 'Bool'");
  const int64_t length = length_of(self, dim);
  TORCH_CHECK(length == 0 || (k >= 1 && k <= length),
              "kthvalue(): selected number k out of range for dimension ", dim);
  return choose_one("kthvalue", self, dim, keepdim, {Choice::AtRank, k - 1});
}

Pair median(const Tensor& self, int64_t dim, bool keepdim) {
  return median_along(self, dim, keepdim, Choice::Median);
}

Pair nanmedian(const Tensor& self, int64_t dim, bool keepdim) {
  return median_along(self, dim, keepdim, Choice::MedianOfNumbers);
}

Tensor median(const Tensor& self) {
  return median_of_all(self, Choice::Median);
}

Tensor nanmedian(const Tensor& self) {
  return median_of_all(self, Choice::MedianOfNumbers);
}

Tensor searchsorted(const Tensor& sequence, const Tensor& self, bool out_int32, bool right,
                    std::optional<std::string_view> side, const std::optional<Tensor>& sorter) {
  TORCH_CHECK(!side || side == "left" || side == "right",
              "torch.searchsorted(): side can only be 'left' or 'right' but got ", *side);
  TORCH_CHECK(!right || side != "left", "torch.searchsorted(): side and right can't be set to opposites");
  TORCH_CHECK(sequence.dim() > 0, "torch.searchsorted(): boundaries tensor should have positive dimension");
  const int64_t batch_dims = sequence.dim() - 1;
  TORCH_CHECK(batch_dims == 0 || (self.dim() == sequence.dim() &&
                                  self.sizes().slice(0, batch_dims) == sequence.sizes().slice(0, batch_dims)),
              "torch.searchsorted(): boundaries tensor should be 1 dimension or the first N-1 dimensions of ",
              "boundaries tensor and input value tensor must match, but we got boundaries tensor ",
              sequence.sizes(), " and input value tensor ", self.sizes());
  const bool unsorted = sorter && sorter->defined();
  TORCH_CHECK(!unsorted || (sorter->sizes() == sequence.sizes() && sorter->scalar_type() == c10::kLong),
              "torch.searchsorted(): sorter must be a tensor of long dtype, and of the boundaries' size");

  const c10::ScalarType common = at::result_type(sequence, self);
  TORCH_CHECK_NOT_IMPLEMENTED(common != c10::kBool, "\"searchsorted\" not implemented for 'Bool'");
  const Tensor boundaries = (unsorted ? sequence.gather(-1, *sorter) : sequence).to(common).contiguous();
  const Tensor values = self.to(common).contiguous();
  const Tensor out = new_tensor(self.sizes(), out_int32 ? c10::kInt : c10::kLong);
  Launch("ops/sort/search")
      .type("Out", out.scalar_type())
      .type("Element", common)
      .write("output", out)
      .read("values", values)
      .read("boundaries", boundaries)
      .u32("count", out.numel())
      .u32("length", sequence.size(-1))
      .u32("right", right || side == "right")
      .divisor("valuesPerRow", batch_dims ? self.size(-1) : out.numel())
      .run_threads(out.numel());
  return out;
}

Tensor searchsorted(const Tensor& sequence, const at::Scalar& self, bool out_int32, bool right,
                    std::optional<std::string_view> side, const std::optional<Tensor>& sorter) {
  return ops::searchsorted(sequence, on_device(self, sequence), out_int32, right, side, sorter);
}

Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  TORCH_CHECK(boundaries.dim() == 1, "boundaries tensor must be 1 dimension, but got dim(", boundaries.dim(),
              ")");
  return ops::searchsorted(boundaries, self, out_int32, right, {}, {});
}

Tensor bucketize(const at::Scalar& self, const Tensor& boundaries, bool out_int32, bool right) {
  return ops::bucketize(on_device(self, boundaries), boundaries, out_int32, right);
}

void isin(const Tensor& elements, const Tensor& test_elements, bool, bool invert, const Tensor& out) {
  const c10::ScalarType common = at::result_type(elements, test_elements);
  const Tensor values = elements.to(common), tests = test_elements.to(common).flatten();
  Tensor found;
  if (tests.numel() <= kMaxComparedElements) {
    found = values.unsqueeze(-1).eq(tests).any(-1);
  } else {
    const Tensor sorted = std::get<0>(tests.sort());
    // A NaN among the boundaries would mislead the search.
    const Tensor boundaries =
        sorted.is_floating_point() ? sorted.masked_fill(sorted.isnan(), INFINITY) : sorted;
    const Tensor places = ops::searchsorted(boundaries.slice(0, 0, -1), values, false, false, {}, {});
    found = sorted.index_select(0, places.flatten()).view(values.sizes()).eq(values);
  }
  out.copy_(invert ? found.logical_not() : found);
}

// PyTorch's own puts the number on the device as a float64, which a device may lack.
void isin_number(const at::Scalar& element, const Tensor& candidates, bool, bool invert, const Tensor& out) {
  out.resize_({});  // the meta function leaves it empty
  out.copy_(invert ? candidates.ne(element).all() : candidates.eq(element).any());
}

}  // namespace metalops::ops
