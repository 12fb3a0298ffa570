#include "kernels/gemm.h"

#include "kernels/copy.h"
#include "kernels/gemm_tiers.h"

namespace metalops {
namespace {

// Sums are stored this many at a time, or singly: each length in between would be another kernel to compile.
constexpr int64_t kShortestRun = 4, kLongestRun = 8;

GemmPlan choose_plan(const Gemm& gemm) {
  for (const Tier& tier : gemm_tiers()) {
    if (!tier.accepts(gemm) || !tier.suits(gemm, properties())) continue;
    if (const auto plan = tier.plan(gemm, tier)) return *plan;
  }
  TORCH_INTERNAL_ASSERT(false, "the last tier takes any product");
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
  const GemmPlan plan = choose_plan(*this);
  const int64_t k_per_split = round_up(ceil_div(std::max<int64_t>(k, 1), plan.splits), plan.tiling.k);
  const int64_t splits = ceil_div(k, k_per_split);
  const at::Tensor partials =
      splits > 1 ? new_tensor({splits, batches, m, n}, value_type(dtype)) : at::Tensor();

  const auto launch_tier = [&](const GemmPlan& step) {
    const Tiling& tiling = step.tiling;
    const bool joins = &step.tier == &kJoin, tiled = !step.tier.tilings.empty();
    Launch launch(shader);
    const int64_t group_size = step.tier.define(launch, *this, step);
    const int64_t run = std::min(boundaries & -boundaries, pack_size(dtype));
    launch.include(step.tier.shader)
        .type("In", dtype)
        .constant("TileM", tiling.m)
        .constant("TileN", tiling.n)
        .constant("Run", tiled && splits <= 1 && run >= kShortestRun && run <= kLongestRun ? run : 1)
        .type("Partial", value_type(dtype))
        .flag("AlongKA", a_along_k || joins)
        .flag("AlongKB", b_along_k || joins)
        .flag("Split", splits > 1)
        .write("schedule.partials", partials)
        .u32("schedule.m", m)
        .u32("schedule.n", n)
        .u32("schedule.k", k)
        .u32("schedule.kPerSplit", k_per_split)
        .divisor("schedule.tilesM", ceil_div(m, tiling.m))
        .divisor("schedule.tilesN", ceil_div(n, tiling.n))
        .divisor("schedule.batches", batches)
        .u32("schedule.rowsFirst", m < n && !joins);
    describe(launch);
    const int64_t tiles = tile_count(*this, tiling);
    launch.run(joins ? ceil_div(tiles, group_size) : tiles * std::max<int64_t>(splits, 1), group_size);
  };
  launch_tier(plan);
  if (splits > 1) launch_tier({kJoin, {1, 1, 1}, splits});
}

}  // namespace metalops
