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
  if (!best.matrices_) return launch(best);
  FastTier::run([&] { launch(best); }, [&] { launch({problem, backward, false}); });
}

AttentionTiling::AttentionTiling(const Attention& problem, bool backward, bool may_use_matrices)
    : problem_(problem), backward_(backward), width_(problem.power_of_two_width()) {
  const gpu::Properties& gpu = properties();
  matrices_ = may_use_matrices && try_matrices(gpu);
  if (!matrices_ && gpu.has_few_registers() && !is_light()) rows_ /= 2;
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
  return true;
}

Launch& AttentionTiling::pass_to(Launch& launch) const {
  launch.include(matrices_ ? "ops/attention/matrix_tier" : "ops/attention/portable_tier");
  if (matrices_) {
    const gpu::MatrixShape& shape = properties().matrix_shape;
    launch.not_portable().constant("Height", shape.m).constant("Side", shape.n);
    launch.type("Half", problem_.query.scalar_type() == c10::kHalf ? "half" : "BFloat16");
  }
  return problem_.pass_to(
      launch.constant("Stages", stages_).constant("Rows", rows_).constant("Columns", columns_), width_);
}

void AttentionTiling::run(Launch& launch, int64_t heads, int64_t length) const {
  // Each score takes two products forward, and up to four backward. Matrices are at least twice as fast.
  const double scores =
      double(problem_.heads()) * problem_.queries() * problem_.keys() / (problem_.causal ? 2 : 1);
  launch.operations(scores * 2 * width_ * (backward_ ? 4 : 2) / (matrices_ ? 2 : 1));
  launch.run(heads * ceil_div(length, rows_), group_size_);
}

}  // namespace metalops::ops
