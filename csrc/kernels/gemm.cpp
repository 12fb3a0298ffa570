#include "kernels/gemm.h"

#include <bit>

#include "kernels/copy.h"

namespace metalops {
namespace {

enum class Tier { Registers, Matrices, Thin, Join };

struct Tiling {
  Tier tier;
  int64_t m, n, k;
  int64_t grid_m = 1, workers = 256;  // threads, or subgroups in the matrix tier
  int64_t stages = 1;
  double speed = 1;   // of a unit that is kept busy, against the tier's best; measured on an H200
  int64_t steps = 1;  // slices fetched at once
};

constexpr Tiling kRegisterTilings[] = {
    {Tier::Registers, 64, 64, 16, 16, 256, 2, 0.72}, {Tier::Registers, 128, 128, 8, 16, 256, 2, 1.0},
    {Tier::Registers, 64, 128, 8, 8, 128, 2, 0.92},  {Tier::Registers, 128, 64, 8, 16, 128, 2, 0.92},
    {Tier::Registers, 32, 128, 16, 8, 128, 2, 0.78}, {Tier::Registers, 128, 32, 16, 16, 128, 2, 0.78},
};
constexpr Tiling kMatrixTilings[] = {
    {Tier::Matrices, 64, 64, 32, 2, 4, 2, 0.55},
    {Tier::Matrices, 32, 128, 32, 1, 4, 2, 0.5},
    {Tier::Matrices, 128, 128, 64, 2, 8, 1, 1.0},
    {Tier::Matrices, 128, 256, 32, 2, 16, 1, 1.1, 2},
};
// For 8x8 fragments. No GPU has timed these: the larger is the usual tile on Apple's, and its speed is a
// guess.
constexpr Tiling kSmallMatrixTilings[] = {
    {Tier::Matrices, 64, 64, 16, 2, 4, 1, 1.0},
    {Tier::Matrices, 32, 32, 16, 2, 4, 1, 0.6},
};
// For 8-byte and integer types, and the software driver, which compiles large tiles slowly.
constexpr Tiling kPlainTiling{Tier::Registers, 32, 32, 16, 8, 64, 1};

constexpr int64_t kFragmentSide = 16, kSmallFragmentSide = 8;
// The software driver ends a thread's loops after 65535 turns in all.
constexpr int64_t kMaxKPerSplit = 16384;
// A split shorter than this costs more in partial sums than it gains.
constexpr int64_t kMinKPerSplit = 256;

// Sums are stored this many at a time, or singly: each length in between would be another kernel to compile.
constexpr int64_t kShortestRun = 4, kLongestRun = 8;

struct Plan {
  Tiling tiling;
  int64_t splits;
};

int64_t tile_count(const Gemm& gemm, const Tiling& tiling) {
  return gemm.batches * ceil_div(gemm.m, tiling.m) * ceil_div(gemm.n, tiling.n);
}

bool has_large_fragments(c10::ScalarType dtype, const gpu::Properties& gpu) {
  return (dtype == c10::kHalf && gpu.matrix_float16) || (dtype == c10::kBFloat16 && gpu.matrix_bfloat16);
}

bool fits(const Tiling& matrices, const gpu::Properties& gpu) {
  const int64_t slices = matrices.stages * 2 * (matrices.m + matrices.n) * (matrices.k + 8);
  const int64_t staged = 4 * matrices.grid_m * kFragmentSide * (matrices.n + 4);
  return std::max(slices, staged) <= gpu.shared_memory &&
         matrices.workers * gpu.subgroup_size <= gpu.max_group_size;
}

// In multiply-adds of one compute unit at the tier's best speed.
double cost(const Gemm& gemm, const Plan& plan) {
  const Tiling& tiling = plan.tiling;
  const bool matrices = tiling.tier == Tier::Matrices;
  const int64_t units = properties().compute_units;
  const int64_t per_unit = ceil_div(tile_count(gemm, tiling) * plan.splits, units);
  // A unit needs several groups at once to hide the latency of memory.
  const double busy = std::min(1.0, 0.45 + 0.4 * per_unit * tiling.m * tiling.n / (128 * 128));
  const int64_t depth = round_up(ceil_div(gemm.k, plan.splits), tiling.k) + (matrices ? 96 : 24);
  const double joining =
      plan.splits == 1 ? 0 : 4e5 + 1.0 * plan.splits * gemm.batches * gemm.m * gemm.n * 128 / units;
  return double(per_unit) * tiling.m * tiling.n * depth / (tiling.speed * busy) +
         joining * (matrices ? 8 : 1);
}

Plan plan_thin(const Gemm& gemm) {
  const int64_t pack = Gemm::pack_size(gemm.dtype), enough = 2 * properties().compute_units;
  // Wide tiles read longer runs of B; narrow ones make enough groups of a small matrix.
  const auto fills = [&](int64_t columns) { return gemm.batches * ceil_div(gemm.n, columns) >= enough; };
  const int64_t columns =
      gemm.b_along_k ? (fills(8) || gemm.k <= 256 * pack ? 8 : 1) : (fills(8 * pack) ? 8 : 2) * pack;
  const Tiling tiling{Tier::Thin, gemm.m == 1 ? 1 : Gemm::kThinRows, columns, pack};
  return {tiling,
          std::clamp<int64_t>(gemm.k / kMaxKPerSplit, 1, ceil_div(2 * enough, tile_count(gemm, tiling)))};
}

Plan choose_plan(const Gemm& gemm) {
  const gpu::Properties& gpu = properties();
  const int64_t fewest = std::max<int64_t>(1, ceil_div(gemm.k, kMaxKPerSplit));
  const bool in_float = value_type(gemm.dtype) == c10::kFloat;
  if (in_float && gemm.m <= Gemm::kThinRows && gemm.a_along_k) return plan_thin(gemm);
  const bool software = gpu.kind == gpu::Kind::Software;
  if (!in_float || (software && gemm.m * gemm.n < 256 * 256)) return {kPlainTiling, fewest};

  const bool matrices = has_large_fragments(gemm.dtype, gpu);
  c10::ArrayRef<Tiling> tilings = kRegisterTilings;
  if (gpu.matrix_8x8) tilings = kSmallMatrixTilings;
  if (matrices) tilings = kMatrixTilings;
  Plan best{kPlainTiling, fewest};
  double least = INFINITY;
  for (const Tiling& tiling : tilings) {
    if (matrices && !fits(tiling, gpu)) continue;
    for (int64_t splits = fewest; splits == fewest || splits * kMinKPerSplit <= gemm.k;
         splits += ceil_div(splits, 2)) {
      if (const double estimate = cost(gemm, {tiling, splits}); estimate < least) {
        least = estimate;
        best = {tiling, splits};
      }
      if (tile_count(gemm, tiling) * splits > 8 * gpu.compute_units) break;
    }
  }
  return best;
}

// Defines what the tier's shader needs, and returns the size of a group.
int64_t define_tier(Launch& launch, const Gemm& gemm, Tiling tiling) {
  constexpr const char* kTiers[] = {"#define TIER 0", "#define TIER 1", "#define TIER 2", "#define TIER 3"};
  constexpr const char* kNames[] = {"registers", "matrices", "thin", "join"};
  const int tier = static_cast<int>(tiling.tier);
  launch.source(kNames[tier], kTiers[tier]).constant("TileM", tiling.m).constant("TileN", tiling.n);
  if (tiling.tier == Tier::Join) return tiling.workers;
  if (tiling.tier == Tier::Thin) {
    launch.constant("Sharers", tiling.workers / (gemm.b_along_k ? tiling.n : tiling.n / tiling.k));
    return tiling.workers;
  }
  const int64_t alternating = std::min<int64_t>(gemm.interleave & -gemm.interleave, kFragmentSide);
  launch.constant("Steps", tiling.steps)
      .constant("TileK", tiling.k)
      .constant("GridM", tiling.grid_m)
      .constant("Interleave", alternating)
      .constant("Stages", tiling.stages);
  if (tiling.tier == Tier::Registers) return tiling.workers;
  if (has_large_fragments(gemm.dtype, properties())) {
    launch.not_portable()
        .type("Factor", gemm.dtype == c10::kHalf ? "half" : "BFloat16")
        .constant("Side", kFragmentSide);
  } else {
    // Metal's specification has a product's factors and its sum in one type.
    launch.source("8x8", "#define SIMDGROUP_MATRIX")
        .type("Factor", "float")
        .constant("Side", kSmallFragmentSide);
  }
  return tiling.workers * properties().subgroup_size;
}

}  // namespace

at::Tensor packed(const at::Tensor& view) {
  const int64_t channels = view.size(-1), pack = Gemm::pack_size(view.scalar_type());
  if (channels % pack == 0 && view.is_contiguous() && Region(view).address % Chunking::kPackBytes == 0)
    return view;
  at::DimVector sizes(view.sizes());
  sizes.back() = round_up(channels, pack);
  const at::Tensor copy = new_tensor(sizes, view.scalar_type());
  copy_on_device(channels % pack ? copy.zero_().narrow(-1, 0, channels) : copy, view);
  return copy;
}

void Gemm::run(const char* shader, c10::function_ref<void(Launch&)> describe) const {
  if (batches * m * n == 0) return;
  const Plan plan = choose_plan(*this);
  const int64_t k_per_split = round_up(ceil_div(std::max<int64_t>(k, 1), plan.splits), plan.tiling.k);
  const int64_t splits = ceil_div(k, k_per_split);
  const at::Tensor partials =
      splits > 1 ? new_tensor({splits, batches, m, n}, value_type(dtype)) : at::Tensor();

  const auto launch_tier = [&](const Tiling& tiling) {
    const bool joins = tiling.tier == Tier::Join;
    Launch launch(shader);
    const int64_t group_size = define_tier(launch, *this, tiling);
    const bool tiled = tiling.tier == Tier::Registers || tiling.tier == Tier::Matrices;
    const int64_t run = std::min(seams & -seams, pack_size(dtype));
    launch.type("In", dtype)
        .constant("Run", tiled && splits <= 1 && run >= kShortestRun && run <= kLongestRun ? run : 1)
        .type("Partial", value_type(dtype))
        .flag("AlongKA", a_along_k || joins)
        .flag("AlongKB", b_along_k || joins)
        .flag("Split", splits > 1)
        .write(partials)
        .u32(m)
        .u32(n)
        .u32(k)
        .u32(k_per_split)
        .divisor(ceil_div(m, tiling.m))
        .divisor(ceil_div(n, tiling.n))
        .divisor(batches)
        .u32(m < n && !joins);
    describe(launch);
    const int64_t tiles = tile_count(*this, tiling);
    launch.run(joins ? ceil_div(tiles, group_size) : tiles * std::max<int64_t>(splits, 1), group_size);
  };
  launch_tier(plan.tiling);
  if (splits > 1) launch_tier({Tier::Join, 1, 1, 1});
}

}  // namespace metalops
