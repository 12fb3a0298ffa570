#include "kernels/indexed.h"

#include <ATen/Context.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/view_as_real.h>

#include <bit>

#include "kernels/copy.h"
#include "kernels/map.h"
#include "runtime/chunking.h"

namespace metalops {
namespace {

using at::native::ReductionType;

constexpr size_t kMaxIndices = Layout::kMaxOperands - Indexed::kFirstIndex;
// Points per thread: an element's load waits for its index, so several must be in flight.
constexpr int64_t kUnroll = 4;
// A narrow table is widened for atomics only if it has at most this many elements per point.
constexpr int64_t kMaxWidenedPerPoint = 16;
// The most values that one thread of reduce_sorted combines in a pass.
constexpr int64_t kRadix = 64;
// The columns that such a thread has, if there are enough for a subgroup's loads to stay whole.
constexpr int64_t kColumnsPerThread = 4, kMinColumnsToShare = 32;
// Many points are added in shared memory first, if the table fits in these 16 KiB: on an H100, 4 million
// floats go to 100 places in 27 us, not 939. It has a copy for each of up to 32 banks.
constexpr int64_t kSharedWords = 4096, kMaxCopies = 32, kMinPointsInGroups = 1 << 16;
// A group then takes several points for each element of the table, and more while every unit still has 8
// groups.
constexpr int64_t kPointsPerElement = 4, kMaxRounds = 16, kGroupsPerUnit = 8;

// One index of offsets that does the work of two. It is out of range where either is.
Indexed::Index merge(const Indexed::Index& a, const Indexed::Index& b) {
  static const Functor kMerge("kernels/functors/merge_indices", "MergeIndices", {"a", "b"},
                              {"sizeA", "strideA", "sizeB", "strideB"});
  const auto iter = pointwise({}, {a.values.to(c10::kLong), b.values}, Result::Common);
  map(iter, kMerge, {a.size, a.stride, b.size, b.stride});
  return {iter.output(), (a.size - 1) * a.stride + (b.size - 1) * b.stride + 1, 1};
}

at::Tensor at_least_1d(const at::Tensor& tensor) {
  return tensor.dim() ? tensor : tensor.unsqueeze(0);
}

Indexed along(const at::Tensor& plain, const at::Tensor& table, int64_t dim, const at::Tensor& index,
              const IndexRule& rule) {
  at::DimVector strides(table.strides());
  const Indexed::Index chosen{index, table.size(dim), std::exchange(strides[dim], 0)};
  return {plain, table, strides, chosen, rule};
}

}  // namespace

Indexed::Indexed(at::Tensor plain_tensor, at::Tensor table_tensor, c10::IntArrayRef table_strides,
                 c10::ArrayRef<Index> all, const IndexRule& rule)
    : plain(std::move(plain_tensor)),
      table(std::move(table_tensor)),
      space(0),
      indices(all.begin(), all.end()),
      rule(rule) {
  while (indices.size() > kMaxIndices) {
    const Index last = indices.pop_back_val();
    indices.back() = merge(indices.back(), last);
  }
  space.operands = kFirstIndex + indices.size();
  for (int64_t d = plain.dim(); d-- > 0;) {
    Layout::Dim& dim =
        space.dims.emplace_back(Layout::Dim{plain.size(d), {plain.stride(d), table_strides[d]}});
    for (size_t i = 0; i < indices.size(); ++i) {
      const at::Tensor& values = indices[i].values;
      const int64_t own = d - plain.dim() + values.dim();
      if (own >= 0 && values.size(own) > 1) dim.strides[kFirstIndex + i] = values.stride(own);
    }
  }
  // Neighbouring threads take neighbouring elements. A repeated value says nothing about where those are.
  std::ranges::stable_sort(space.dims, {}, [](const Layout::Dim& dim) {
    return dim.strides[kPlain] ? dim.strides[kPlain] : dim.strides[kTable] == 1 ? 0 : kMaxIndex;
  });
  space.collapse();
}

Indexed Indexed::slices(const at::Tensor& plain, const at::Tensor& table, int64_t dim,
                        const at::Tensor& index, const IndexRule& rule) {
  at::DimVector sizes(std::max<int64_t>(table.dim(), 1) - dim, 1);
  sizes[0] = index.numel();
  return along(at_least_1d(plain), at_least_1d(table), dim, index.reshape(sizes), rule);
}

Indexed Indexed::elements(const at::Tensor& plain, const at::Tensor& table, int64_t dim,
                          const at::Tensor& index, const IndexRule& rule) {
  const at::Tensor points = at_least_1d(index);
  const at::DimVector strides = plain.dim() ? at::DimVector(plain.strides()) : at::DimVector(points.dim(), 0);
  return along(plain.as_strided(points.sizes(), strides), at_least_1d(table), dim, points, rule);
}

Indexed Indexed::flat(const at::Tensor& plain, const at::Tensor& table, const at::Tensor& index,
                      const IndexRule& rule) {
  return {plain, table, at::DimVector(plain.dim(), 0), Index{index, table.numel(), 1}, rule};
}

// `base` may be a view that leaves out the indexed dimensions.
Region Indexed::table_region(const at::Tensor& base) const {
  Region region(base);
  int64_t last = start;
  for (const Layout::Dim& dim : space.dims)
    last += (dim.size - 1) * std::max<int64_t>(dim.strides[kTable], 0);
  for (const Index& index : indices) last += (index.size - 1) * index.stride;
  if (region.span == 0) return region;
  region.span = last + 1;
  TORCH_CHECK((base.storage_offset() + region.span) * region.element_size <=
                  static_cast<int64_t>(base.storage().nbytes()),
              "metalops: an indexed tensor is larger than its storage");
  return region;
}

void Indexed::run(Launch& launch, Action action, const Layout& points, int64_t width) const {
  launch.fault(&rule.fault);
  for (const Index& index : indices) {
    launch.read("indices.values", index.values)
        .u32("indices.size", index.size)
        .u32("indices.stride", index.size > 1 ? index.stride / width : 0)
        .u32("indices.words", index.values.element_size() / 4)
        .u32("indices.wrap", rule.wraps ? index.size : 0);
  }
  constexpr int64_t kBlock = kUnroll * Launch::kGroupSize;
  const int64_t blocks = ceil_div(points.numel(), kBlock);
  int64_t span = 1, rounds = 1;
  if (action == Action::AddInGroup) {
    span = table_region(table).span;
    rounds = std::clamp(blocks / (kGroupsPerUnit * properties().compute_units),
                        ceil_div(kPointsPerElement * span, kBlock), kMaxRounds);
    launch.operations(Cost::kPerByte * sizeof(int64_t) * points.numel());
  }
  launch.u32("count", points.numel())
      .u32("start", start / width)
      .u32("span", span)
      .u32("copyShift", std::bit_width<uint64_t>(std::min(kSharedWords / span, kMaxCopies)) - 1)
      .u32("rounds", rounds)
      .indexer("points", points)
      .constant("Action", static_cast<int>(action))
      .constant("Indices", indices.size())
      .constant("Rank", points.rank())
      .constant("Unroll", kUnroll)
      .constant("SharedWords", kSharedWords)
      .run(ceil_div(blocks, rounds));
}

void Indexed::move(bool gathers) const {
  if (space.numel() == 0) return;
  const Region near(plain), far = table_region(table);
  Layout points = space;

  // Where whole rows move, they go in the widest packs that their lengths and places allow.
  int64_t width = 1;
  if (!points.dims.empty() && points.dims[0].strides == decltype(Layout::Dim::strides){1, 1}) {
    int64_t offsets = points.dims[0].size | start | (near.address | far.address) / near.element_size |
                      Chunking::kPackBytes / near.element_size;
    for (size_t d = 1; d < points.dims.size(); ++d)
      offsets |= points.dims[d].strides[kPlain] | points.dims[d].strides[kTable];
    for (const Index& index : indices) offsets |= index.stride;
    width = offsets & -offsets;
    points.dims[0].size /= width;
    for (size_t d = 1; d < points.dims.size(); ++d) {
      points.dims[d].strides[kPlain] /= width;
      points.dims[d].strides[kTable] /= width;
    }
  }
  Launch launch("kernels/indexed");
  launch.type("Element", "U8").type("Sum", "I32").constant("Bytes", width * near.element_size);
  launch.write("target", gathers ? near : far).read("source", gathers ? far : near);
  run(launch, gathers ? Action::Gather : Action::Scatter, points, width);
}

void Indexed::reduce_atomically(ReductionType reduction, const at::Tensor& target) const {
  const Region region = table_region(target);
  const bool in_groups = region.element_size == 4 && region.span > 0 && region.span <= kSharedWords &&
                         space.numel() >= kMinPointsInGroups;
  Launch launch("kernels/indexed");
  if (reduction != ReductionType::SUM && region.element_size == 8) launch.not_portable();
  launch.type("Element", plain.scalar_type())
      .type("Sum", target.scalar_type())
      .constant("Bytes", plain.element_size())
      .write("target", region)
      .read("source", plain);
  run(launch,
      reduction == ReductionType::MAX   ? Action::Maximum
      : reduction == ReductionType::MIN ? Action::Minimum
      : in_groups                       ? Action::AddInGroup
                                        : Action::Add,
      space);
}

// Sorts the points by where they go, then combines each run of equal places. Mirrors
// shaders/kernels/reduce_sorted.slang.
void Indexed::reduce_sorted(std::optional<ReductionType> reduction) const {
  // Along a column no index changes and no two points meet, so only rows need sorting.
  Layout rows(2), columns(2), located(space.operands);
  for (Layout::Dim dim : space.dims) {
    const bool indexed = std::any_of(dim.strides.begin() + kFirstIndex, dim.strides.end(), std::identity{});
    const bool is_row = indexed || dim.strides[kTable] == 0;
    (is_row ? rows : columns).dims.push_back(dim);
    dim.strides[kPlain] = located.numel();
    if (is_row) located.dims.push_back(dim);
  }
  const int64_t count = rows.numel();
  const at::Tensor unsorted = new_tensor({count}, c10::kInt);
  Launch locate("kernels/indexed");
  locate.type("Element", "U8")
      .type("Sum", "I32")
      .constant("Bytes", 4)
      .write("target", unsorted)
      .read("source", {});
  run(locate, Action::Locate, located);

  const auto [places, order] = unsorted.sort(/*stable=*/std::optional(true), 0, false);
  const bool moves_bits = !reduction && table.element_size() <= 8;
  const c10::ScalarType element = moves_bits ? bits_type(table.element_size()) : table.scalar_type();
  const c10::ScalarType wide = value_type(element);
  const at::Tensor partials =
      new_tensor({count > kRadix ? 2 * ceil_div(count, kRadix) : 0, columns.numel()}, wide);
  const int64_t width = columns.numel() >= kMinColumnsToShare ? kColumnsPerThread : 1;
  const int64_t team = ceil_div(columns.numel(), width);
  for (int64_t step = 1; step == 1 || step < count; step *= kRadix) {
    const int64_t threads = ceil_div(count, step) * team;
    Launch("kernels/reduce_sorted")
        .type("Element", element)
        .type("Partial", wide)
        .constant("RowRank", rows.rank())
        .constant("ColumnRank", columns.rank())
        .constant("Radix", kRadix)
        .constant("Width", width)
        .write("table", table_region(table))
        .read("source", plain)
        .write("partials", partials)
        .read("places", places)
        .read("order", order)
        .i32("reduction", reduction ? static_cast<int>(*reduction) : -1)
        .u32("rows", count)
        .u32("step", step)
        .u32("block", std::min(step * kRadix, int64_t{1} << 30))
        .u32("threads", threads)
        .u32("columns", columns.numel())
        .divisor("team", team)
        .indexer("row", rows)
        .indexer("column", columns)
        .run_threads(threads);
  }
}

void Indexed::scatter() const {
  const bool ordered = at::globalContext().deterministicAlgorithms() && space.numel() > 0;
  ordered ? reduce_sorted(std::nullopt) : move(false);
}

void Indexed::accumulate(ReductionType reduction, bool reproducible) const {
  if (space.numel() == 0) return;
  const bool sums = reduction == ReductionType::SUM;
  if (table.is_complex() && sums) {
    Indexed parts = *this;
    parts.plain = at::view_as_real(plain);
    parts.table = at::view_as_real(table);
    for (Index& index : parts.indices) index.stride *= 2;
    for (Layout::Dim& dim : parts.space.dims) {
      dim.strides[kPlain] *= 2;
      dim.strides[kTable] *= 2;
    }
    parts.space.dims.insert(parts.space.dims.begin(), Layout::Dim{2, {1, 1}});
    return parts.accumulate(reduction, reproducible);
  }

  const c10::ScalarType dtype = table.scalar_type(), wide = value_type(dtype);
  const bool ordered =
      table.is_floating_point() && (reproducible || at::globalContext().deterministicAlgorithms());
  // An extreme is the same in any order.
  const bool atomic =
      sums ? !ordered && dtype != c10::kDouble
           : reduction != ReductionType::PROD && (table.element_size() < 8 || properties().atomic_int64);
  if (!atomic) return reduce_sorted(reduction);
  if (wide == dtype) return reduce_atomically(reduction, table);
  if (!table.is_non_overlapping_and_dense() || table_region(table).span > table.numel() ||
      table.numel() > kMaxWidenedPerPoint * space.numel()) {
    return reduce_sorted(reduction);
  }
  const at::Tensor widened = new_tensor({table.numel()}, wide).as_strided(table.sizes(), table.strides());
  copy_on_device(widened, table);
  reduce_atomically(reduction, widened);
  copy_on_device(table, widened);
}

at::Tensor interval_of(const at::Tensor& bounds, const at::Tensor& queries) {
  return at::searchsorted(bounds, queries, /*out_int32=*/false, /*right=*/true)
      .clamp_max_(bounds.size(-1) - 1);
}

at::Tensor number_tensor(const c10::Scalar& value, c10::ScalarType dtype) {
  return new_tensor({}, dtype).fill_(value);
}

void check_index_dtype(const char* op, const at::Tensor& index) {
  TORCH_CHECK(index.scalar_type() == c10::kLong || index.scalar_type() == c10::kInt, op,
              "(): Expected dtype int32 or int64 for index, but got ", index.scalar_type());
}

}  // namespace metalops
