#include "kernels/reduce.h"

#include <bit>

#include "kernels/copy.h"
#include "runtime/chunking.h"

namespace metalops {
namespace {

// A thread keeps a state for each element of a chunk.
constexpr int64_t kMaxWidth = 8;
// Lanes that read neighbouring chunks of a kept row: 512 bytes, where chunks are packs.
constexpr int64_t kLanesAcross = 32;
// Lanes whose packs make up a cache line of 128 bytes.
constexpr int64_t kLanesInCacheLine = 8;
// The chunks that a thread loads at once, to keep memory busy; half as many of each of several inputs.
constexpr int64_t kLoadsInFlight = 4;
// A team grows until a member has this many chunks at most, which pays for merging the team.
constexpr int64_t kChunksPerThread = 16;
// Teams grow further while there are fewer threads than this for each compute unit.
constexpr int64_t kThreadsPerUnit = 1024;
// A reduction is cut into parts, at the cost of a second launch, only if a thread would have more chunks than
// this.
constexpr int64_t kChunksWorthSplitting = 32;
// Parts aim at this many groups for each compute unit. On an H200, 16 made sum(0) a seventh slower.
constexpr int64_t kGroupsPerUnit = 4;
// The fewest and most chunks for one thread in a part. The latter bounds the rounding error of a serial sum.
constexpr int64_t kMinChunksInPart = 8, kMaxChunksInPart = 256;

struct Operand {
  Region region;
  c10::ScalarType dtype;
};

struct Problem {
  const Reducer& reducer;
  c10::ScalarType common;
  std::array<double, 2> scalars;
  c10::SmallVector<Operand, 4> inputs;
  c10::SmallVector<Operand, 2> outputs;
  Layout kept;     // the inputs' strides, then the outputs'
  Layout reduced;  // the inputs'
  bool merging = false;
};

// Its inputs may be broadcast, as for distances between pairs, and then their bytes say little of its time.
constexpr double kOperationsPerElement = 8;

struct Grid {
  int64_t team, tiles, parts;
};

Grid choose_grid(int64_t items, int64_t chunks, bool across, int64_t unroll, bool may_split) {
  const int64_t units = properties().compute_units;
  const int64_t lanes_across = across ? std::bit_ceil<uint64_t>(std::min(items, kLanesAcross)) : 1;
  // Along a reduced row, a team should read whole cache lines.
  int64_t team =
      across ? 1 : std::bit_floor<uint64_t>(std::clamp<int64_t>(chunks / unroll, 1, kLanesInCacheLine));
  while (team * lanes_across < Launch::kGroupSize &&
         chunks > team * (items * team < units * kThreadsPerUnit ? unroll : kChunksPerThread)) {
    team *= 2;
  }
  const int64_t tiles = ceil_div(items, Launch::kGroupSize / team), serial = ceil_div(chunks, team);
  if (!may_split || serial <= kChunksWorthSplitting) return {team, tiles, 1};
  const int64_t wanted = std::min(units * kGroupsPerUnit / tiles, serial / kMinChunksInPart);
  return {team, tiles, std::max(wanted, ceil_div(serial, kMaxChunksInPart))};
}

// The elements in a chunk of `row`. Packs need the first input to run along it, and the others to do so or
// repeat.
int64_t choose_width(const Problem& problem, const Layout::Dim& row) {
  size_t widest = Chunking::kPackBytes / kMaxWidth;
  for (size_t i = 0; i < problem.inputs.size(); ++i) {
    if (row.strides[i] > 1 || row.strides[0] == 0) return 1;
    if (row.strides[i]) widest = std::max(widest, c10::elementSize(problem.inputs[i].dtype));
  }
  return Chunking::width_for(row.size, widest);
}

void run(const Problem& problem);

// `partials` is [field][part][output element], where the elements count through `problem.kept`.
void merge_parts(const Problem& problem, const at::Tensor& partials) {
  const size_t planes = partials.size(0), outputs = problem.outputs.size();
  const int64_t plane = partials.stride(0), size = partials.element_size();
  Problem merge{problem.reducer, partials.scalar_type(),   problem.scalars, {},
                problem.outputs, Layout(planes + outputs), Layout(planes),  true};
  const gpu::Address address = Region(partials).address;
  for (size_t i = 0; i < planes; ++i)
    merge.inputs.push_back(
        {Region(address + i * plane * size, plane, partials.scalar_type()), partials.scalar_type()});
  int64_t step = 1;
  for (const Layout::Dim& dim : problem.kept.dims) {
    Layout::Dim& added = merge.kept.dims.emplace_back(Layout::Dim{dim.size, {}});
    std::fill_n(added.strides.begin(), planes, step);
    std::copy_n(dim.strides.begin() + problem.inputs.size(), outputs, added.strides.begin() + planes);
    step *= dim.size;
  }
  merge.kept.collapse();
  merge.reduced.dims.emplace_back(Layout::Dim{partials.size(1), {}}).strides.fill(step);
  run(merge);
}

void run(const Problem& problem) {
  const auto& [reducer, common, scalars, inputs, outputs, all_kept, all_reduced, merging] = problem;
  Layout kept = all_kept, reduced = all_reduced;
  const bool across =
      !kept.dims.empty() && (reduced.dims.empty() || kept.dims[0].strides[0] < reduced.dims[0].strides[0]);
  Layout& rows = across ? kept : reduced;
  const int64_t width = rows.dims.empty() ? 1 : choose_width(problem, rows.dims[0]);
  const Layout::Dim row = width > 1 ? rows.take() : Layout::Dim{};

  Launch launch("kernels/reduce");
  bool aligned = row.size % width == 0;
  int64_t repeated = 0, converted = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Region& region = inputs[i].region;
    launch.read("inputs", region);
    converted |= (inputs[i].dtype != common) << i;
    if (width > 1 && row.strides[i] == 0) {
      repeated |= 1 << i;
    } else {
      aligned &= rows_are_aligned(region, kept, i, width) && rows_are_aligned(region, reduced, i, width);
    }
  }
  for (size_t i = 0; i < std::size(kInputTypes); ++i)
    launch.type(kInputTypes[i], i < inputs.size() ? inputs[i].dtype : c10::kBool);

  const int64_t per_row = Chunking{1, row.size, width, aligned || across}.per_row();
  const int64_t items = kept.numel() * (across ? per_row : 1),
                chunks = reduced.numel() * (across ? 1 : per_row);
  const int64_t unroll = inputs.size() > 1 ? kLoadsInFlight / 2 : kLoadsInFlight;
  const Grid grid = choose_grid(items, chunks, across, unroll, !merging);

  const at::Tensor partials =
      grid.parts > 1 ? new_tensor({reducer.fields, grid.parts, all_kept.numel()}, value_type(common))
                     : at::Tensor();
  const auto output = [&](size_t i) {
    return i < outputs.size() && grid.parts == 1 ? outputs[i].region : Region();
  };
  launch.write("first", output(0)).write("second", output(1)).write("partials", partials);
  for (const double scalar : scalars) {
    const bool wide = c10::toRealValueType(common) == c10::kDouble;
    launch.scalar_bits(
        "scalars", wide ? std::bit_cast<uint64_t>(scalar) : std::bit_cast<uint32_t>(float(scalar)), common);
  }
  reducer.plug_into(launch)
      .type("Partial", value_type(common))
      .type("Common", common)
      .type("Out0", outputs.front().dtype)
      .type("Out1", outputs.back().dtype)
      .constant("Inputs", inputs.size())
      .constant("Outputs", outputs.size())
      .constant("Repeated", repeated)
      .constant("Converted", converted)
      .constant("Width", width)
      .constant("Unroll", unroll)
      .constant("KeptRank", kept.rank())
      .constant("ReducedRank", reduced.rank())
      .flag("Across", across)
      .flag("Aligned", aligned)
      .flag("Merging", merging)
      .u32("outputElements", all_kept.numel())
      .u32("items", items)
      .u32("chunks", chunks)
      .u32("chunksPerPart", round_up(ceil_div(chunks, grid.parts), grid.team))
      .u32("parts", grid.parts)
      .u32("teamShift", std::countr_zero<uint64_t>(grid.team))
      .u32("columns", row.size)
      .u32("outputSteps", row.strides[inputs.size()])
      .u32("outputSteps", row.strides[inputs.size() + 1])
      .divisor("tiles", grid.tiles)
      .divisor("perRow", per_row)
      .indexer("kept", kept)
      .indexer("reduced", reduced)
      .operations(kOperationsPerElement * all_kept.numel() * all_reduced.numel())
      .run(grid.tiles * grid.parts);
  if (grid.parts > 1) merge_parts(problem, partials);
}

}  // namespace

const Reducer kSum("kernels/reducers/sum", "Sum");
const Reducer kProduct("kernels/reducers/sum", "Product");
const Reducer kDot("kernels/reducers/sum", "Dot", {"x", "y"});
const Reducer kLength("kernels/reducers/norm", "Norm2");

void reduce(const Reducer& reducer, at::TensorList outputs, at::TensorList inputs, DimMask dims,
            c10::ScalarType common, std::array<double, 2> scalars) {
  Problem problem{
      reducer, common, scalars, {}, {}, Layout(inputs.size() + outputs.size()), Layout(inputs.size())};
  const int64_t rank = inputs[0].dim();
  for (int64_t d = rank - 1; d >= 0; --d) {
    Layout::Dim dim{inputs[0].sizes()[d], {}};
    size_t operand = 0;
    for (const at::Tensor& input : inputs) {
      const int64_t own = d - rank + input.dim();
      dim.strides[operand++] = own >= 0 && input.sizes()[own] != 1 ? input.strides()[own] : 0;
    }
    const int64_t kept_after = problem.kept.dims.size();
    for (const at::Tensor& output : outputs) {
      if (!dims[d] && output.defined())
        dim.strides[operand] = output.strides()[output.dim() == rank ? d : output.dim() - 1 - kept_after];
      ++operand;
    }
    (dims[d] ? problem.reduced : problem.kept).dims.push_back(dim);
  }
  if (problem.kept.numel() == 0) return;
  problem.kept.sort_by(0);
  reducer.indexed ? problem.reduced.collapse() : problem.reduced.sort_by(0);
  for (const at::Tensor& input : inputs) problem.inputs.push_back({input, input.scalar_type()});
  for (const at::Tensor& output : outputs)
    problem.outputs.push_back({output, output.defined() ? output.scalar_type() : common});
  run(problem);
}

}  // namespace metalops
