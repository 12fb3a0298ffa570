// Embedding tables and their gradients.
#include "generated/indexing/embedding.h"

#include <ATen/ops/linalg_vector_norm.h>

#include "kernels/copy.h"
#include "kernels/indexed.h"
#include "kernels/reduce.h"

namespace metalops::ops {
namespace {

// A group keeps this many rows of a table in shared memory, which takes 16 KiB. Each block of so many goes
// through all the indices, and on an H100 four blocks were slower than sorting.
constexpr int64_t kSharedRows = 32, kGroupSize = 128, kMaxBlocks = 2;
// A split has enough indices for each row that its partial sums are little to write, and a short loop.
constexpr int64_t kMinIndicesPerRow = 8, kMinIndicesPerSplit = 32, kMaxIndicesPerSplit = 4096;
constexpr int64_t kThreadsPerUnit = 1536;
constexpr double kOperationsPerIndex = 16;

// Mirrors shaders/ops/indexing/embedding_backward.slang.
at::Tensor sum_into_few_rows(const at::Tensor& source, const at::Tensor& indices, int64_t rows,
                             const Fault& fault) {
  const int64_t count = indices.numel(), columns = source.size(1), blocks = ceil_div(rows, kSharedRows);
  const int64_t per_split =
      std::clamp(ceil_div(count * columns * blocks, kThreadsPerUnit * properties().compute_units),
                 std::max(kMinIndicesPerRow * rows, kMinIndicesPerSplit), kMaxIndicesPerSplit);
  const at::Tensor partials = new_tensor({ceil_div(count, per_split), rows, columns}, c10::kFloat);
  Launch("ops/indexing/embedding_backward")
      .type("Element", source.scalar_type())
      .type("Index", indices.scalar_type())
      .constant("Rows", kSharedRows)
      .write("partials", partials)
      .read("gradients", source)
      .read("indices", indices)
      .fault(&fault)
      .u32("count", count)
      .u32("perSplit", per_split)
      .u32("rows", rows)
      .divisor("columns", columns)
      .divisor("blocks", blocks)
      .operations(kOperationsPerIndex * count * columns * blocks)
      .run(ceil_div(partials.size(0) * blocks * columns, kGroupSize), kGroupSize);
  const at::Tensor sums = new_tensor({rows, columns}, source.scalar_type());
  reduce(kSum, sums, partials, DimMask(1), c10::kFloat);
  return sums;
}

}  // namespace

at::Tensor embedding(const at::Tensor& weight, const at::Tensor& indices, int64_t, bool, bool) {
  static const IndexRule kRule{{Fault::Type::Index, "embedding: index out of range in self"}};
  TORCH_CHECK(weight.dim() == 2, "'weight' must be 2-D");
  check_index_dtype("embedding", indices);
  at::DimVector sizes(indices.sizes()), strides(indices.dim(), 0);
  sizes.push_back(weight.size(1));
  strides.push_back(weight.stride(1));
  const at::Tensor out = new_tensor(sizes, weight.scalar_type());
  Indexed(out, weight, strides, Indexed::Index{indices.unsqueeze(-1), weight.size(0), weight.stride(0)},
          kRule)
      .gather();
  return out;
}

at::Tensor embedding_dense_backward(const at::Tensor& grad_output, const at::Tensor& indices,
                                    int64_t num_weights, int64_t padding_idx, bool scale_grad_by_freq) {
  static const IndexRule kRule{{Fault::Type::Index, "embedding_dense_backward: index out of range"}};
  check_index_dtype("embedding_dense_backward", indices);
  const int64_t width = grad_output.size(-1);
  const at::Tensor rows = indices.reshape({indices.numel()});
  at::Tensor source = grad_output.reshape({rows.numel(), width});
  if (scale_grad_by_freq) {
    const at::Tensor counts = new_tensor({num_weights}, c10::kInt).zero_(),
                     own = new_tensor(rows.sizes(), c10::kInt);
    Indexed::flat(number_tensor(1, c10::kInt).expand(rows.sizes()), counts, rows, kRule).accumulate();
    Indexed::flat(own, counts, rows, kRule).gather();
    source = source.to(value_type(source.scalar_type())).div(own.unsqueeze(1));
  }
  // As on CUDA, training gives the same bits on every run.
  at::Tensor grad;
  if (source.numel() > 0 && num_weights > 0 && num_weights <= kMaxBlocks * kSharedRows &&
      value_type(source.scalar_type()) == c10::kFloat) {
    grad = sum_into_few_rows(source.contiguous(), rows.contiguous(), num_weights, kRule.fault);
  } else {
    grad = new_tensor({num_weights, width}, source.scalar_type()).zero_();
    Indexed::slices(source, grad, 0, rows, kRule)
        .accumulate(at::native::ReductionType::SUM, /*reproducible=*/true);
  }
  if (padding_idx >= 0 && padding_idx < num_weights) grad.select(0, padding_idx).zero_();
  return grad.to(grad_output.scalar_type());
}

at::Tensor& embedding_renorm_(at::Tensor& self, const at::Tensor& indices, double max_norm,
                              double norm_type) {
  static const IndexRule kRule{{Fault::Type::Index, "embedding_renorm: index out of range"}, true};
  TORCH_CHECK(self.dim() == 2, "embedding_renorm_: 'self' must be 2-D");
  check_index_dtype("embedding_renorm_", indices);
  const at::Tensor rows = new_tensor({indices.numel(), self.size(1)}, self.scalar_type());
  const auto chosen = Indexed::slices(rows, self, 0, indices, kRule);
  chosen.gather();
  const at::Tensor norms = at::linalg_vector_norm(rows, norm_type, 1, true, value_type(self.scalar_type()));
  rows.mul_(norms.add(1e-7).reciprocal_().mul_(max_norm).where(norms.gt(max_norm), 1));
  // Duplicates write the same values.
  chosen.scatter();
  return self;
}

}  // namespace metalops::ops
