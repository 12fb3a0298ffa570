// x[indices] and x[indices] = values.
#include "generated/indexing/index.h"

#include <ATen/ExpandUtils.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/native/IndexingUtils.h>

#include "kernels/copy.h"
#include "kernels/indexed.h"

namespace metalops::ops {
namespace {

using Subscripts = c10::List<std::optional<at::Tensor>>;

// Where the only subscript is a mask, that mask, shaped to broadcast over `self`.
at::Tensor sole_mask(const at::Tensor& self, const Subscripts& subscripts) {
  at::Tensor mask;
  int64_t skipped = 0;
  for (const std::optional<at::Tensor> subscript : subscripts) {
    if (!subscript || !subscript->defined()) {
      skipped += !mask.defined();
    } else if (mask.defined() || subscript->scalar_type() != c10::kBool) {
      return {};
    } else {
      mask = *subscript;
    }
  }
  if (!mask.defined() || skipped + mask.dim() > self.dim() ||
      mask.sizes() != self.sizes().slice(skipped, mask.dim()))
    return {};
  at::DimVector sizes(mask.sizes());
  sizes.resize(self.dim() - skipped, 1);
  return mask.to(self.device()).view(sizes);
}

// Pairs `values` with self[indices]. The indices' common shape takes the place of their dimensions if those
// are neighbours, and otherwise comes first.
Indexed pair_with(const at::Tensor& self, const std::vector<at::Tensor>& indices, const at::Tensor& values,
                  const IndexRule& rule) {
  at::DimVector common, sizes, strides;
  c10::SmallVector<int64_t, 4> dims;
  for (int64_t d = 0; d < self.dim(); ++d) {
    if (d >= std::ssize(indices) || !indices[d].defined()) {
      sizes.push_back(self.size(d));
      strides.push_back(self.stride(d));
      continue;
    }
    TORCH_CHECK_INDEX(at::are_expandable(common, indices[d].sizes()),
                      "shape mismatch: indexing tensors could not be broadcast together with shapes ", common,
                      " and ", indices[d].sizes());
    common = at::infer_size_dimvector(common, indices[d].sizes());
    dims.push_back(d);
  }
  const int64_t before =
      !dims.empty() && dims.back() - dims.front() + 1 == std::ssize(dims) ? dims.front() : 0;
  c10::SmallVector<Indexed::Index, 4> chosen;
  for (const int64_t d : dims) {
    TORCH_CHECK(indices[d].is_cpu() || indices[d].device() == self.device(),
                "indices should be either on cpu or on the same device as the indexed tensor (",
                self.device(), ")");
    at::DimVector own(indices[d].sizes());
    own.append(sizes.size() - before, 1);
    chosen.push_back({indices[d].to(self.device()).view(own), self.size(d), self.stride(d)});
  }
  sizes.insert(sizes.begin() + before, common.begin(), common.end());
  strides.insert(strides.begin() + before, common.size(), 0);
  TORCH_CHECK(at::is_expandable_to(values.sizes(), sizes), "shape mismatch: value tensor of shape ",
              values.sizes(), " cannot be broadcast to indexing result of shape ", sizes);
  return {values.expand(sizes), self, strides, chosen, rule};
}

}  // namespace

// The iterator has the output, the input with no stride where it is indexed, and the indices.
void index(at::TensorIteratorBase& iter, c10::IntArrayRef sizes, c10::IntArrayRef byte_strides) {
  static const IndexRule kRule{{Fault::Type::Index, "index: index out of bounds"}, true};
  if (iter.numel() == 0) return;
  c10::SmallVector<Indexed::Index, 4> indices;
  for (size_t i = 0; i < sizes.size(); ++i)
    indices.push_back({iter.tensor(2 + i), sizes[i], byte_strides[i] / iter.element_size(1)});
  Indexed(iter.tensor(0), iter.tensor(1), iter.tensor(1).strides(), indices, kRule).gather();
}

at::Tensor& index_put_(at::Tensor& self, const Subscripts& subscripts, const at::Tensor& values,
                       bool accumulate, bool) {
  static const IndexRule kRule{{Fault::Type::Index, "index_put: index out of bounds"}, true};
  TORCH_CHECK_INDEX(std::ssize(subscripts) <= self.dim(), "too many indices for tensor of dimension ",
                    self.dim(), " (got ", subscripts.size(), ")");
  TORCH_CHECK(self.is_privateuseone(),
              "indices should be either on cpu or on the same device as the indexed tensor (", self.device(),
              ")");
  at::native::checkIndexTensorTypes(subscripts, /*allow_int=*/true);
  // Unlike the general way, this doesn't wait for the count of ones.
  if (const at::Tensor mask = accumulate || values.dim() ? at::Tensor() : sole_mask(self, subscripts);
      mask.defined()) {
    return self.masked_fill_(mask, values.is_alias_of(self) ? values.clone() : values);
  }
  TORCH_CHECK(values.dtype() == self.dtype(),
              "Index put requires the source and destination dtypes match, got ", self.dtype(),
              " for the destination and ", values.dtype(), " for the source.");
  warn_if_expanded("index_put_", self);
  at::assert_no_overlap(self, values);
  const std::vector<at::Tensor> indices = at::native::expandTensors(self, subscripts);
  for (const at::Tensor& index : indices) {
    if (index.defined()) at::assert_no_overlap(self, index);
  }
  const Indexed indexed = pair_with(self, indices, values.dim() ? values : values.to(self.device()), kRule);
  // As on CUDA, the gradient of x[indices] is the same on every run.
  accumulate ? indexed.accumulate(at::native::ReductionType::SUM, /*reproducible=*/true) : indexed.scatter();
  return self;
}

}  // namespace metalops::ops
