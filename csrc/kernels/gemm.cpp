#include "kernels/gemm.h"

#include "kernels/copy.h"
#include "kernels/gemm_tiers.h"
#include "runtime/fast_tier.h"

namespace metalops {
namespace {

// Sums are stored this many at a time, or singly: each length in between would be another kernel to compile.
constexpr int64_t kShortestRun = 4, kLongestRun = 8;

// In multiply-adds of float32. Cards for desktops have a thirty-second of that speed in float64, or less.
double weight_of(const Gemm& gemm, const Tier& tier) {
  const c10::ScalarType sum = value_type(gemm.dtype);
  return tier.fragment && tier.factor_bytes < 4 ? 0.5 : sum == c10::kFloat ? 1 : sum == c10::kInt ? 4 : 32;
}

int64_t run_of(const Gemm& gemm, const Tier& tier) {
  const int64_t run = std::min(gemm.boundaries & -gemm.boundaries, Gemm::pack_size(gemm.dtype));
  if (tier.stores_pairs) return run >= 2 ? 2 : 1;
  return run >= kShortestRun && run <= kLongestRun ? run : 1;
}

// The launches of one plan.
class Product {
 public:
  Product(const Gemm& gemm, const GemmPlan& plan, const char* shader,
          c10::function_ref<void(Launch&)> describe)
      : gemm_(gemm),
        plan_(plan),
        shader_(shader),
        describe_(describe),
        k_per_split_(round_up(ceil_div(std::max<int64_t>(gemm.k, 1), plan.splits), plan.tiling.k)),
        splits_(ceil_div(gemm.k, k_per_split_)) {
    if (splits_ > 1) partials_ = new_tensor({splits_, gemm.batches, gemm.m, gemm.n}, value_type(gemm.dtype));
  }

  // Returns 0 once it has run, or else how many registers the driver says that it spills.
  uint64_t run(bool may_spill) const {
    Launch launch(shader_);
    const int64_t group_size = define(launch, plan_);
    if (const uint64_t spills = may_spill ? 0 : launch.spills(group_size)) return spills;
    const int64_t tiles = tile_count(gemm_, plan_.tiling);
    launch.operations(2 * gemm_.share * weight_of(gemm_, plan_.tier) * tiles * plan_.tiling.m *
                      plan_.tiling.n * gemm_.k);
    const int64_t tiles_in_group = plan_.tier.has_tile_for_each_thread ? group_size : 1;
    launch.run(ceil_div(tiles, tiles_in_group) * std::max<int64_t>(splits_, 1), group_size);
    if (splits_ > 1) {
      Launch join(shader_);
      const int64_t threads = define(join, {kJoin, {1, 1, 1}, splits_});
      join.run(ceil_div(gemm_.batches * gemm_.m * gemm_.n, threads), threads);
    }
    return 0;
  }

 private:
  // Returns the size of a group.
  int64_t define(Launch& launch, const GemmPlan& step) const {
    const auto& [dtype, batches, m, n, k, a_along_k, b_along_k, interleave, boundaries, share, b_overhead,
                 dots, fuses] = gemm_;
    const Tiling& tiling = step.tiling;
    const bool joins = &step.tier == &kJoin, tiled = !step.tier.tilings.empty();
    const int64_t group_size = step.tier.define(launch, gemm_, step);
    if (dots) launch.not_portable().source("dots", "#define DOTS");
    launch.include(step.tier.shader)
        .type("In", dtype)
        .constant("TileM", tiling.m)
        .constant("TileN", tiling.n)
        .constant("Run", tiled && splits_ <= 1 ? run_of(gemm_, step.tier) : 1)
        .type("Partial", value_type(dtype))
        .flag("AlongKA", a_along_k || joins)
        .flag("AlongKB", b_along_k || joins)
        .flag("Split", splits_ > 1)
        .write("schedule.partials", partials_)
        .u32("schedule.m", m)
        .u32("schedule.n", n)
        .u32("schedule.k", k)
        .u32("schedule.kPerSplit", k_per_split_)
        .divisor("schedule.tilesM", ceil_div(m, tiling.m))
        .divisor("schedule.tilesN", ceil_div(n, tiling.n))
        .divisor("schedule.batches", batches)
        .u32("schedule.rowsFirst", m < n && !joins);
    describe_(launch);
    return group_size;
  }

  const Gemm& gemm_;
  const GemmPlan& plan_;
  const char* const shader_;
  const c10::function_ref<void(Launch&)> describe_;
  const int64_t k_per_split_, splits_;
  at::Tensor partials_;
};

// Returns the plan's splits, or 0 if no tiling fits. Each call goes through the tilings anew, so that its
// bits don't depend on what has run before.
int64_t run_on_tier(const Gemm& gemm, const Tier& tier, const char* shader,
                    c10::function_ref<void(Launch&)> describe, int64_t most_splits) {
  std::optional<GemmPlan> least_bad;
  uint64_t fewest = UINT64_MAX;
  for (uint32_t ruled_out = 0; auto plan = tier.plan(gemm, tier, ruled_out);) {
    plan->splits = std::min(plan->splits, most_splits);
    const uint64_t spills = Product(gemm, *plan, shader, describe).run(!properties().reports_spills);
    if (spills == 0) return plan->splits;
    if (spills < fewest) least_bad.emplace(*plan);
    fewest = std::min(fewest, spills);
    ruled_out |= 1u << plan->number;
  }
  if (!least_bad) return 0;
  Product(gemm, *least_bad, shader, describe).run(true);
  return least_bad->splits;
}

// In place of a tier with matrices, it is given that one's splits, and makes no more: a product that is only
// held in reserve must not raise the peak of memory.
void run_on_first_tier(const Gemm& gemm, const char* shader, c10::function_ref<void(Launch&)> describe,
                       std::optional<int64_t> replaced_splits = {}) {
  const gpu::Properties& gpu = properties();
  for (const Tier& tier : gemm_tiers()) {
    if ((tier.fragment && replaced_splits) || !tier.accepts(gemm) || !tier.suits(gemm, gpu)) continue;
    int64_t splits = 0;
    const auto run = [&] {
      splits = run_on_tier(gemm, tier, shader, describe, replaced_splits.value_or(INT64_MAX));
    };
    tier.fragment ? FastTier::run(run, [&] { run_on_first_tier(gemm, shader, describe, splits); }) : run();
    if (splits) return;
  }
  TORCH_INTERNAL_ASSERT(false, "the last tier takes any product");
}

}  // namespace

at::Tensor aligned(const at::Tensor& tensor, int64_t bytes) {
  if (!tensor.defined() || (tensor.is_contiguous() && Region(tensor).address % bytes == 0)) return tensor;
  return tensor.clone(at::MemoryFormat::Contiguous);
}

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
  if (batches * m * n > 0) run_on_first_tier(*this, shader, describe);
}

}  // namespace metalops
