#include "kernels/gemm_tiers.h"

#include "kernels/gemm_tuning.h"

namespace metalops {
namespace {

// The software driver ends a thread's loops after 65535 iterations in all.
constexpr int64_t kMaxKPerSplit = 16384;
// A split shorter than this costs more in partial sums than it gains.
constexpr int64_t kMinKPerSplit = 256;
// More splits are not tried once each compute unit has this many groups.
constexpr int64_t kEnoughGroupsPerUnit = 8;
// The software driver compiles large tiles slowly, so it gets them only for this many results.
constexpr int64_t kMinResultsForSoftwareTiles = 256 * 256;
// The most neighbouring rows of C that a group's lanes run over.
constexpr int64_t kMaxInterleave = 16;

// The estimate of time, fitted to an H200. A unit needs several groups at once to hide the latency of memory:
// it reaches this share of its speed, and more for each 128 x 128 results that it has.
constexpr double kLeastUtilization = 0.45, kUtilizationPerResult = 0.4 / (128 * 128);
// A larger group has its unit to itself, whose matrices then idle through a fusion for as long as so many
// steps of k.
constexpr int64_t kMaxSubgroupsToShare = 8, kStepsOfFusion = 256;
// From so many waves of groups, the last counts for less. Where k is split, that made a ViT's weight
// gradients a quarter slower.
constexpr double kMinWavesToEvenOut = 4;
// The launch that joins a split product, and each partial sum, in multiply-adds of the register tier.
constexpr double kJoinLaunchCost = 4e5, kPartialSumCost = 128;

// From this many products, each of at most so many results and so long a sum, a thread takes a part of one.
constexpr int64_t kMinTinyBatches = 256, kMaxTinyResults = 64, kMaxTinyK = 32;

// The thin tier wants this many groups for each compute unit.
constexpr int64_t kThinGroupsPerUnit = 2;
// From a B so large, matrices take even two rows. On an H100, four rows by 59M took 48 µs with them, and 67
// without.
constexpr int64_t kMinWeightsForMatrices = 1 << 22;
// Its wide tiles read longer runs of B; narrow ones make enough groups of a small matrix. In lines, or in
// packs of lines.
constexpr int64_t kThinWideTile = 8, kThinNarrowLines = 1, kThinNarrowPacks = 2;

// A thread's sums and the operands that it carries may take this share of its registers. At 0.41, a
// convolution spills on Intel.
constexpr double kShareOfRegisters = 0.375;
// A heavy tiling of matrices takes more, since a subgroup with more sums loads fewer fragments for each
// product. A unit holds two of its groups, and on an H100 one alone takes nearly as long as both.
constexpr double kShareOfHeavyTiling = 0.75;

int64_t group_size(const Tier& tier, const Tiling& tiling, const gpu::Properties& gpu) {
  return tiling.workers * (tier.fragment ? gpu.subgroup_size : 1);
}

double share_of_registers(const Tier& tier, const Tiling& tiling, const gpu::Properties& gpu) {
  const int64_t carried =
      (tiling.m + tiling.n) * tiling.k * tiling.steps / (tier.fragment ? 4 / tier.factor_bytes : 1);
  const int64_t held = (tiling.m * tiling.n + carried) / group_size(tier, tiling, gpu);
  return double(held) / gpu.registers;
}

bool is_heavy(const Tier& tier, const Tiling& tiling, const gpu::Properties& gpu) {
  return tier.fragment && share_of_registers(tier, tiling, gpu) > kShareOfRegisters;
}

int64_t fewest_splits(const Gemm& gemm) {
  return std::max<int64_t>(1, ceil_div(gemm.k, kMaxKPerSplit));
}

// In multiply-adds of one compute unit at the tier's best speed.
double cost(const Gemm& gemm, const GemmPlan& plan, int64_t tiles, const gpu::Properties& gpu) {
  const auto& [tier, tiling, splits, number] = plan;
  const int64_t units = gpu.compute_units;
  const bool is_alone = tier.fragment && tiling.workers > kMaxSubgroupsToShare;
  double waves = round_up(ceil_div(tiles * splits, units), is_heavy(tier, tiling, gpu) ? 2 : 1);
  // In a last wave that is not full, groups that usually share their unit go faster.
  if (tier.fragment && !is_alone && splits == 1 && waves >= kMinWavesToEvenOut)
    waves = (waves + double(tiles) / units) / 2;
  const double results = waves * tiling.m * tiling.n;
  const double utilization = std::min(1.0, kLeastUtilization + kUtilizationPerResult * results);
  const int64_t depth = round_up(ceil_div(gemm.k, splits), tiling.k) + tier.tile_overhead +
                        (is_alone && gemm.fuses ? kStepsOfFusion : 0);
  const double joining =
      splits == 1 ? 0 : kJoinLaunchCost + kPartialSumCost * splits * gemm.batches * gemm.m * gemm.n / units;
  const double unpacking = 1 + double(gemm.b_overhead) / tiling.m;
  return results * depth * unpacking / (tiling.speed * utilization) + joining * tier.speedup;
}

std::optional<GemmPlan> plan_cheapest(const Gemm& gemm, const Tier& tier, uint32_t ruled_out) {
  const gpu::Properties& gpu = properties();
  const int64_t fewest = fewest_splits(gemm);
  std::optional<GemmPlan> best;
  double least = INFINITY;
  const auto speeds = tuned_speeds(tier);
  const double work =
      double(gemm.batches) * gemm.m * gemm.n * (gemm.k + tier.tile_overhead) / gpu.compute_units;
  for (size_t number = 0; number < tier.tilings.size(); ++number) {
    Tiling tiling = tier.tilings[number];
    tiling.speed = speeds[number];
    // Choosing takes a good part of a small product's time, so a tiling that cannot win is not looked at.
    if (ruled_out >> number & 1 || work >= least * tiling.speed || !fits(tier, tiling, gpu)) continue;
    const int64_t tiles = tile_count(gemm, tiling);
    // Finer steps find the split that just fills a heavy tiling's waves, which are twice as large.
    const int64_t fineness = is_heavy(tier, tiling, gpu) ? 6 : 2;
    for (int64_t splits = fewest; splits == fewest || splits * kMinKPerSplit <= gemm.k;
         splits += ceil_div(splits, fineness)) {
      const GemmPlan plan{tier, tiling, splits, number};
      if (const double estimate = cost(gemm, plan, tiles, gpu); estimate < least) {
        least = estimate;
        best.emplace(plan);
      }
      if (tiles * splits > kEnoughGroupsPerUnit * gpu.compute_units) break;
    }
  }
  return best;
}

std::optional<GemmPlan> plan_simplest(const Gemm& gemm, const Tier& tier, uint32_t ruled_out) {
  if (ruled_out) return std::nullopt;
  return GemmPlan{tier, tier.tilings[0], fewest_splits(gemm)};
}

std::optional<GemmPlan> plan_thin(const Gemm& gemm, const Tier& tier, uint32_t ruled_out) {
  if (ruled_out) return std::nullopt;
  const int64_t pack = Gemm::pack_size(gemm.dtype), enough = kThinGroupsPerUnit * properties().compute_units;
  const auto fills = [&](int64_t columns) { return gemm.batches * ceil_div(gemm.n, columns) >= enough; };
  const bool short_k = gemm.k <= Launch::kGroupSize * pack;
  const int64_t columns = gemm.b_along_k
                              ? (fills(kThinWideTile) || short_k ? kThinWideTile : kThinNarrowLines)
                              : (fills(kThinWideTile * pack) ? kThinWideTile : kThinNarrowPacks) * pack;
  const Tiling tiling{gemm.m == 1 ? 1 : Gemm::kThinRows, columns, pack};
  return GemmPlan{
      tier, tiling,
      std::clamp<int64_t>(gemm.k / kMaxKPerSplit, 1, ceil_div(2 * enough, tile_count(gemm, tiling)))};
}

std::optional<GemmPlan> plan_tiny(const Gemm& gemm, const Tier& tier, uint32_t ruled_out) {
  if (ruled_out) return std::nullopt;
  const int64_t pack = Gemm::pack_size(gemm.dtype);
  return GemmPlan{tier, {1, gemm.b_along_k ? 1 : pack, pack}, 1};
}

int64_t define_threads(Launch&, const Gemm&, const GemmPlan& plan) {
  return plan.tiling.workers;
}

int64_t define_thin(Launch& launch, const Gemm& gemm, const GemmPlan& plan) {
  const Tiling& tiling = plan.tiling;
  launch.constant("Team", tiling.workers / (gemm.b_along_k ? tiling.n : tiling.n / tiling.k));
  return tiling.workers;
}

int64_t define_tiles(Launch& launch, const Gemm& gemm, const GemmPlan& plan) {
  const Tiling& tiling = plan.tiling;
  launch.constant("Steps", tiling.steps)
      .constant("TileK", tiling.k)
      .constant("GridM", tiling.grid_m)
      .constant("Interleave", std::min(gemm.interleave & -gemm.interleave, kMaxInterleave))
      .constant("Stages", tiling.stages);
  if (plan.tier.fragment) {
    const auto [m, n, k] = plan.tier.fragment(properties());
    launch.constant("FragmentM", m).constant("FragmentN", n).constant("FragmentK", k);
  }
  return group_size(plan.tier, tiling, properties());
}

int64_t define_cooperative(Launch& launch, const Gemm& gemm, const GemmPlan& plan) {
  const bool integers = gemm.dtype == c10::kChar;
  launch.not_portable().type("Factor", integers ? "int8_t" : gemm.dtype == c10::kHalf ? "half" : "BFloat16");
  launch.type("Accumulated", integers ? "int" : "float");
  return define_tiles(launch, gemm, plan);
}

bool sums_in_float(const Gemm& gemm) {
  return value_type(gemm.dtype) == c10::kFloat;
}

bool is_worth_tiling(const Gemm& gemm, const gpu::Properties& gpu) {
  return gpu.kind != gpu::Kind::Software || gemm.m * gemm.n >= kMinResultsForSoftwareTiles;
}

bool is_worth_streaming(const Gemm& gemm, const gpu::Properties& gpu) {
  return gemm.m == 1 || gemm.n * gemm.k < kMinWeightsForMatrices ||
         !has_cooperative_matrices(gemm.dtype, gpu);
}

bool anywhere(const Gemm&, const gpu::Properties&) {
  return true;
}

}  // namespace

bool fits(const Tier& tier, const Tiling& tiling, const gpu::Properties& gpu) {
  const int64_t threads = group_size(tier, tiling, gpu);
  if (threads > gpu.max_group_size || gpu.subgroup_size_in(threads) != gpu.subgroup_size) return false;
  const double limit = tier.fragment && !gpu.has_few_registers() ? kShareOfHeavyTiling : kShareOfRegisters;
  if (gpu.kind != gpu::Kind::Software && share_of_registers(tier, tiling, gpu) > limit) return false;
  if (!tier.fragment) return true;
  const auto [m, n, k] = tier.fragment(gpu);
  if (k == 0 || tiling.m % (m * tiling.grid_m) || tiling.n % (n * tiling.workers / tiling.grid_m) ||
      tiling.k % k)
    return false;
  // Mirrors `packs` in shaders/kernels/gemm/matrices.slang. The 8 x 8 tier takes no more.
  const int64_t slices = tiling.stages * (tiling.m + tiling.n) * (tiling.k * tier.factor_bytes + 16);
  const int64_t staged = 4 * tiling.grid_m * m * (tiling.n + 4);
  return std::max(slices, staged) <= gpu.shared_memory;
}

bool has_cooperative_matrices(c10::ScalarType dtype, const gpu::Properties& gpu) {
  return (dtype == c10::kHalf && gpu.matrix_float16) || (dtype == c10::kBFloat16 && gpu.matrix_bfloat16);
}

std::vector<Tier>& gemm_tiers() {
  static auto& tiers = *new std::vector<Tier>{
      {.name = "tiny",
       .shader = "kernels/gemm/tiny",
       .accepts = [](const Gemm& gemm) { return gemm.a_along_k && gemm.k <= kMaxTinyK; },
       .suits =
           [](const Gemm& gemm, const gpu::Properties&) {
             return gemm.batches >= kMinTinyBatches && gemm.m * gemm.n <= kMaxTinyResults;
           },
       .plan = plan_tiny,
       .define = define_threads,
       .has_tile_for_each_thread = true},
      {.name = "thin",
       .shader = "kernels/gemm/thin",
       .accepts =
           [](const Gemm& gemm) {
             return sums_in_float(gemm) && gemm.m <= Gemm::kThinRows && gemm.a_along_k;
           },
       .suits = is_worth_streaming,
       .plan = plan_thin,
       .define = define_thin},
      {.name = "cooperative",
       .shader = "kernels/gemm/cooperative",
       .accepts = [](const Gemm& gemm) { return gemm.dtype == c10::kHalf || gemm.dtype == c10::kBFloat16; },
       .suits =
           [](const Gemm& gemm, const gpu::Properties& gpu) {
             return has_cooperative_matrices(gemm.dtype, gpu) && is_worth_tiling(gemm, gpu);
           },
       .plan = plan_cheapest,
       .define = define_cooperative,
       .tilings = {{64, 64, 32, 2, 4, 2, 0.55},
                   {32, 128, 32, 1, 4, 2, 0.5},
                   {128, 128, 64, 2, 8, 1, 1.0},
                   {128, 256, 32, 2, 16, 1, 1.05, 2},
                   {64, 64, 32, 2, 8, 2, 0.45},
                   {128, 128, 32, 4, 32, 1, 0.48},
                   {256, 128, 32, 4, 16, 1, 0.9, 2},
                   {64, 128, 64, 2, 8, 1, 0.7},
                   // Heavy. On an H100 the first reaches 340 TFLOP/s, where the lighter ones reach 250.
                   {128, 128, 64, 2, 4, 1, 1.3},
                   {64, 128, 64, 1, 4, 1, 0.93},
                   // For few rows, which are bound by reading B: long slices keep more of it in flight.
                   {16, 64, 128, 1, 4, 1, 0.4},
                   {32, 64, 128, 2, 8, 1, 0.55},
                   {64, 64, 128, 2, 4, 1, 0.7}},
       .fragment = [](const gpu::Properties& gpu) { return gpu.matrix_shape; },
       .tile_overhead = 96,
       .speedup = 8},
      {.name = "integers",
       .shader = "kernels/gemm/cooperative",
       .accepts = [](const Gemm& gemm) { return gemm.dtype == c10::kChar; },
       .suits = [](const Gemm& gemm,
                   const gpu::Properties& gpu) { return gpu.matrix_int8.k && is_worth_tiling(gemm, gpu); },
       .plan = plan_cheapest,
       .define = define_cooperative,
       .tilings = {{64, 64, 64, 2, 4, 2, 0.55},
                   {128, 128, 128, 2, 8, 1, 1.0},
                   {128, 256, 64, 2, 16, 1, 0.94, 2},
                   {128, 128, 128, 2, 4, 1, 1.22}},
       .fragment = [](const gpu::Properties& gpu) { return gpu.matrix_int8; },
       .factor_bytes = 1,
       .tile_overhead = 192,
       .speedup = 16},
      // No GPU has timed this tier: the larger tile is the usual one on Apple's, and the figures are guesses.
      {.name = "simdgroup",
       .shader = "kernels/gemm/simdgroup",
       .accepts = sums_in_float,
       .suits = [](const Gemm& gemm,
                   const gpu::Properties& gpu) { return gpu.matrix_8x8 && is_worth_tiling(gemm, gpu); },
       .plan = plan_cheapest,
       .define = define_tiles,
       .tilings = {{64, 64, 16, 2, 4, 1, 1.0}, {32, 32, 16, 2, 4, 1, 0.6}},
       .fragment =
           [](const gpu::Properties& gpu) {
             return gpu.subgroup_size == 32 ? gpu::MatrixShape{8, 8, 8} : gpu::MatrixShape{0, 0, 0};
           },
       .factor_bytes = 4,
       .stores_pairs = true,
       .tile_overhead = 96,
       .speedup = 8},
      {.name = "registers",
       .shader = "kernels/gemm/registers",
       .accepts = [](const Gemm& gemm) { return sums_in_float(gemm) || gemm.dots; },
       .suits = is_worth_tiling,
       .plan = plan_cheapest,
       .define = define_tiles,
       .tilings = {{64, 64, 16, 16, 256, 2, 0.72},
                   {128, 128, 8, 16, 256, 2, 1.0},
                   {64, 128, 8, 8, 128, 2, 0.92},
                   {128, 64, 8, 16, 128, 2, 0.92},
                   {32, 128, 16, 8, 128, 2, 0.78},
                   {128, 32, 16, 16, 128, 2, 0.78},
                   {64, 128, 8, 16, 256, 2, 0.75},
                   {32, 128, 16, 8, 256, 2, 0.66},
                   {128, 32, 16, 32, 256, 2, 0.5}},
       .tile_overhead = 24},
      // For 8-byte and integer types, and for small products on the software driver.
      {.name = "plain",
       .shader = "kernels/gemm/registers",
       .accepts = [](const Gemm&) { return true; },
       .suits = anywhere,
       .plan = plan_simplest,
       .define = define_tiles,
       .tilings = {{32, 32, 16, 8, 64, 1}}},
  };
  return tiers;
}

const Tier kJoin{.name = "join", .shader = "kernels/gemm/join", .define = define_threads};

}  // namespace metalops
