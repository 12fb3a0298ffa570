#include "ops/attention/tiling.h"

#include "kernels/gemm_tiers.h"

namespace metalops::ops {
namespace {

constexpr int64_t kMatrixRows = 64;
// The wider the sums, and the more of them, the fewer registers are left for fragments of scores. These are
// for the backward pass. Forward, on an H200, one fragment was faster than two or four even where those fit.
constexpr int64_t kMaxWidthForTwoFragments = 128, kMaxWidthForFourFragments = 64;
// With few registers, a wider head's sums spill hundreds, as do all of the backward pass's on matrices.
constexpr int64_t kMaxWidthForFewRegisters = 64;

int64_t fragments_of_scores(int64_t width, const gpu::Properties& gpu) {
  if (width <= kMaxWidthForFourFragments) return 4;
  // The drivers that report spills report them with two: 48 registers on RDNA3, and 142 on Ampere.
  return width <= kMaxWidthForTwoFragments && !gpu.reports_spills ? 2 : 1;
}

}  // namespace

AttentionTiling::AttentionTiling(const Attention& problem, bool backward)
    : problem_(problem), backward_(backward), width_(problem.power_of_two_width()) {
  const gpu::Properties& gpu = properties();
  matrices_ = try_matrices(gpu);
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
  width_ = round_up(problem_.head_size(), 32);
  rows_ = kMatrixRows;
  columns_ = side * (backward_ ? fragments_of_scores(width_, gpu) : 1);
  group_size_ = kMatrixRows / height * gpu.subgroup_size;
  return true;
}

Launch& AttentionTiling::pass_to(Launch& launch) const {
  launch.include(matrices_ ? "ops/attention/matrix_tier" : "ops/attention/portable_tier");
  if (matrices_) {
    const gpu::MatrixShape& shape = properties().matrix_shape;
    launch.not_portable().constant("Height", shape.m).constant("Side", shape.n);
    launch.type("Half", problem_.query.scalar_type() == c10::kHalf ? "half" : "BFloat16");
  }
  return problem_.pass_to(launch.constant("Rows", rows_).constant("Columns", columns_), width_);
}

void AttentionTiling::run(Launch& launch, int64_t heads, int64_t length) const {
  // Each score takes two products forward, and up to four backward. Matrices are at least twice as fast.
  const double scores =
      double(problem_.heads()) * problem_.queries() * problem_.keys() / (problem_.causal ? 2 : 1);
  launch.operations(scores * 2 * width_ * (backward_ ? 4 : 2) / (matrices_ ? 2 : 1));
  launch.run(heads * ceil_div(length, rows_), group_size_);
}

}  // namespace metalops::ops
