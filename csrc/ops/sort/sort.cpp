// Sorting, top-k, and searching in what is sorted. Mirrors shaders/ops/sort/sort.slang and
// shaders/ops/sort/search.slang.
#include "generated/sort/sort.h"

#include <ATen/ops/result_type.h>

#include <bit>

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The elements that a group sorts in shared memory: 24 KiB, with 64-bit keys.
constexpr int64_t kTile = 2048;
// Every step of the network ends in a barrier, so more threads with less to do each finish sooner.
constexpr int64_t kTileThreads = 512;
// With more test elements than this, `isin` sorts them instead of comparing every pair.
constexpr int64_t kMaxComparedElements = 32;

// All three are dense, with the rows last. The outputs' rows may be shorter than the input's.
void sort_rows(const Tensor& values, const Tensor& indices, const Tensor& input, bool descending) {
  const int64_t columns = input.size(-1), wanted = values.size(-1), rows = input.numel() / columns;
  const c10::ScalarType key_type = bits_type(std::max<size_t>(input.element_size(), 4));
  // The entries in a row that is made of sorted runs of `span` elements.
  const auto entries = [&](int64_t span) {
    return columns / span * std::min(span, wanted) + std::min(columns % span, wanted);
  };
  const int64_t first_span = std::min<int64_t>(std::bit_ceil<uint64_t>(columns), kTile),
                pitch = entries(first_span);

  Tensor keys, positions;
  for (int64_t span = first_span; span < 2 * columns; span *= 2) {
    const bool merging = span > first_span, last = span >= columns;
    const int64_t read_span = merging ? span / 2 : span;
    const int64_t per_row = merging ? entries(read_span) : ceil_div(columns, span);
    const Tensor new_keys = last ? Tensor() : new_tensor({rows, pitch}, key_type);
    const Tensor new_positions = last ? Tensor() : new_tensor({rows, pitch}, c10::kUInt32);
    Launch launch("ops/sort/sort");
    launch.type("Element", input.scalar_type())
        .type("KeyType", key_type)
        .constant("Tile", kTile)
        .flag("Merging", merging)
        .write("values", last ? values : Tensor())
        .write("indices", last ? indices : Tensor())
        .write("to.keys", new_keys)
        .write("to.positions", new_positions)
        .read("from.keys", keys)
        .read("from.positions", positions)
        .read("input", input)
        .u32("descending", descending)
        .u32("rows", rows)
        .u32("columns", columns)
        .u32("wanted", wanted)
        .u32("pitch", pitch)
        .u32("spanShift", std::countr_zero<uint64_t>(first_span))
        .divisor("perRow", per_row)
        .divisor("perRun", std::min(read_span, wanted));
    if (merging) {
      launch.run_threads(rows * per_row);
    } else {
      launch.run(ceil_div(rows * per_row, kTile / span),
                 properties().max_group_size >= kTileThreads ? kTileThreads : Launch::kGroupSize);
    }
    keys = new_keys;
    positions = new_positions;
  }
}

void sort_along(const Tensor& self, int64_t dim, bool descending, const Tensor& values,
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
      sort_rows(dense_values, dense_indices, input, descending);
    });
  });
}

Tensor on_device(const at::Scalar& number, const Tensor& like) {
  return new_tensor({}, at::result_type(like, number)).fill_(number);
}

}  // namespace

void sort(const Tensor& self, std::optional<bool>, int64_t dim, bool descending, const Tensor& values,
          const Tensor& indices) {
  sort_along(self, dim, descending, values, indices);
}

void topk(const Tensor& self, int64_t, int64_t dim, bool largest, bool, const Tensor& values,
          const Tensor& indices) {
  sort_along(self, dim, largest, values, indices);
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
