#include "ops/attention/tiling.h"

#include "kernels/gemm_tiers.h"
#include "runtime/fast_tier.h"

namespace metalops::ops {
namespace {

constexpr int64_t kMatrixRows = 64;
// Heads up to so wide are narrow, and middling. Wider sums leave fewer registers for fragments of scores.
constexpr int64_t kNarrow = 64, kMiddling = 128;
// With few registers, a wider head's sums spill hundreds, as do all of the backward pass's on matrices.
constexpr int64_t kMaxWidthForFewRegisters = 64;

// No GPU has timed the 8 x 8 tier. Its tiles are MLX's: 32 queries by 32 keys, or by 16 for wide heads.
constexpr int64_t kSimdgroupTile = 32, kSimdgroupWide = 128;
// Of the matrices that a subgroup holds or sums, in all. They take 64 of a lane's registers, which is half of
// those that Apple's GPUs are reported to have.
constexpr int64_t kSimdgroupColumns = 256;

// On an H100, heads of 128 took 670 µs forward with two and 720 with one, and 1,142 backward with one and
// 1,423 with two. Narrow ones were fastest with one forward. Mesa's drivers, which report spills, spill with
// two.
int64_t fragments_of_scores(int64_t width, bool backward, const gpu::Properties& gpu) {
  if (width <= kNarrow) return backward ? 4 : 1;
  return width <= kMiddling && !backward && !gpu.reports_spills ? 2 : 1;
}

}  // namespace

void AttentionTiling::with_best(const Attention& problem, bool backward,
                                c10::function_ref<void(const AttentionTiling&)> launch) {
  const AttentionTiling best(problem, backward, true);
  if (best.tier_ == Tier::Portable) return launch(best);
  FastTier::run([&] { launch(best); }, [&] { launch({problem, backward, false}); });
}

AttentionTiling::AttentionTiling(const Attention& problem, bool backward, bool may_use_matrices)
    : problem_(problem), backward_(backward), width_(problem.power_of_two_width()) {
  const gpu::Properties& gpu = properties();
  if (may_use_matrices && (try_matrices(gpu) || try_simdgroup(gpu))) return;
  if (gpu.has_few_registers() && !is_light()) rows_ /= 2;
}

bool AttentionTiling::is_light() const {
  return !backward_ && problem_.head_size() <= kMaxWidthForFewRegisters;
}

bool AttentionTiling::try_matrices(const gpu::Properties& gpu) {
  const auto [height, side, depth] = gpu.matrix_shape;
  const int64_t pack = Gemm::pack_size(problem_.query.scalar_type());
  if (!has_cooperative_matrices(problem_.query.scalar_type(), gpu)) return false;
  // A tile of scores becomes a factor, and a subgroup moves a fragment as one pack for each lane.
  if (side != depth || side > 32 || height * side / pack > gpu.subgroup_size) return false;
  if (gpu.has_few_registers() && !is_light()) return false;
  width_ = round_up(problem_.head_size(), std::max<int64_t>(side, 16));
  const bool is_middling = width_ > kNarrow && width_ <= kMiddling;
  // Twice the rows took that backward pass to 1,038 µs, and slowed all the rest.
  rows_ = kMatrixRows * (is_middling && backward_ && !gpu.reports_spills ? 2 : 1);
  columns_ = side * fragments_of_scores(width_, backward_, gpu);
  // Mirrors `streamed` and `scratch` in matrix_tier.slang, with room for the statistics.
  const int64_t pair = 2 * columns_ * (2 * width_ + 16) + 8 * columns_, scratch = rows_ * (4 * side + 16);
  stages_ = is_middling && 2 * pair + scratch <= gpu.shared_memory ? 2 : 1;
  group_size_ = rows_ / height * gpu.subgroup_size;
  tier_ = Tier::Matrices;
  return true;
}

bool AttentionTiling::try_simdgroup(const gpu::Properties& gpu) {
  constexpr int64_t kSide = 8;
  if (!gpu.matrix_8x8) return false;
  const int64_t matrices = backward_ ? 4 : 2;
  const int64_t shares =
      std::bit_ceil<uint64_t>(ceil_div(matrices * problem_.head_size(), kSimdgroupColumns));
  width_ = round_up(problem_.head_size(), kSide * std::max<int64_t>(shares, 2));
  group_size_ = std::min<int64_t>(kSimdgroupTile / kSide * shares * gpu.subgroup_size, Launch::kGroupSize);
  rows_ = group_size_ / gpu.subgroup_size / shares * kSide;
  columns_ = kSimdgroupTile / (width_ >= kSimdgroupWide || shares > 1 ? 2 : 1);
  // Mirrors `sharedWords` and `partialProducts` in simdgroup_tier.slang, with room for the statistics.
  const int64_t per_column =
      2 * (width_ * problem_.query.element_size() + 16) + (shares > 1 ? 2 * group_size_ : 0) + 8;
  while (columns_ > kSide && columns_ * per_column > gpu.shared_memory) columns_ /= 2;
  tier_ = Tier::Simdgroup;
  return true;
}

Launch& AttentionTiling::pass_to(Launch& launch) const {
  if (tier_ == Tier::Portable) launch.include("ops/attention/portable_tier");
  if (tier_ == Tier::Simdgroup) launch.include("ops/attention/simdgroup_tier");
  if (tier_ == Tier::Matrices) {
    launch.include("ops/attention/matrix_tier");
    const gpu::MatrixShape& shape = properties().matrix_shape;
    launch.not_portable().constant("Height", shape.m).constant("Side", shape.n);
    launch.type("Half", problem_.query.scalar_type() == c10::kHalf ? "half" : "BFloat16");
  }
  return problem_.pass_to(
      launch.constant("Stages", stages_).constant("Rows", rows_).constant("Columns", columns_), width_);
}

void AttentionTiling::run(Launch& launch, int64_t heads, int64_t length) const {
  // Each score takes two products forward, and up to four backward. Half matrices are at least twice as fast.
  const double scores =
      double(problem_.heads()) * problem_.queries() * problem_.keys() / (problem_.causal ? 2 : 1);
  launch.operations(scores * 2 * width_ * (backward_ ? 4 : 2) / (tier_ == Tier::Matrices ? 2 : 1));
  launch.run(heads * ceil_div(length, rows_), group_size_);
}

}  // namespace metalops::ops
