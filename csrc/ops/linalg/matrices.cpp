#include "ops/linalg/matrices.h"

#include <bit>

#include "kernels/copy.h"
#include "kernels/map.h"
#include "kernels/matmul.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// A margin below a driver's limit, for the loops that a caller doesn't count.
constexpr int64_t kUncountedIterations = 5535;
constexpr int64_t kSmallGroup = 64, kMaxElementsForSmallGroup = 16 * 16;
// The part of a panel that a thread holds: a quarter of its registers.
int64_t held_bytes() {
  return properties().has_few_registers() ? 128 : 256;
}
// Teams wait for each other at every step, so a group has few.
constexpr int64_t kMinPanelGroup = 128;
constexpr int64_t kLargeTeam = 512;
// Panels are no narrower, which saves variants. Nor does a member have more rows.
constexpr int64_t kMinWidth = 4, kMaxRowsPerMember = 16;

}  // namespace

int64_t largest_team() {
  return properties().has_few_registers() || properties().max_group_size < kLargeTeam ? Launch::kGroupSize
                                                                                      : kLargeTeam;
}

Panel::Panel(const Tensor& matrices, int64_t widest)
    : rows(matrices.size(1)), columns(matrices.size(2)), items(matrices.size(0)) {
  const int64_t height = std::bit_ceil<uint64_t>(std::max(rows, kMinWidth));
  team = std::min(height, largest_team());
  rows_per_member = height / team;
  const int64_t room = held_bytes() / matrices.element_size() / rows_per_member;
  width =
      std::min<int64_t>({room, widest, team, int64_t(std::bit_ceil<uint64_t>(std::max(columns, kMinWidth)))});
  if (width < 2 || rows_per_member > kMaxRowsPerMember) width = 0;
}

void Panel::pass_to(Launch& launch) const {
  launch.constant("Rows", rows_per_member)
      .constant("Width", width)
      .u32("rows", rows)
      .u32("columns", columns)
      .u32("teamShift", std::countr_zero<uint64_t>(team))
      .u32("items", items);
}

void Panel::run(Launch& launch) const {
  constexpr double kStepCost = 100;  // a thread's, besides those
  const int64_t group_size = std::max(team, kMinPanelGroup);
  launch.operations(items * team * columns * (kStepCost + 2 * rows_per_member * width))
      .run(ceil_div(items * team, group_size), group_size);
}

MatrixLaunch::MatrixLaunch(const char* shader, c10::ScalarType dtype) : Launch(shader) {
  type("Element", dtype).type("Part", c10::toRealValueType(dtype));
}

MatrixLaunch& MatrixLaunch::pass(const char* name, const Tensor& matrices, bool writes) {
  const auto stride = [&](int64_t dim) { return matrices.size(dim) > 1 ? matrices.stride(dim) : 0; };
  nested(name, [&](Launch& launch) {
    (writes ? launch.write("memory", matrices) : launch.read("memory", matrices))
        .u32("rowStride", stride(1))
        .u32("columnStride", stride(2))
        .u32("conjugated", matrices.is_conj())
        .u32("batchStride", stride(0));
  });
  return *this;
}

int64_t group_size_for(int64_t elements) {
  return elements <= kMaxElementsForSmallGroup ? kSmallGroup : Launch::kGroupSize;
}

void check_iterations(int64_t iterations) {
  const int64_t limit = properties().loop_limit;
  TORCH_CHECK(
      !limit || iterations + kUncountedIterations < limit,
      "metalops: this matrix is too large for a software driver, which would cut a kernel's loops short");
}

int64_t first_half(int64_t size) {
  return std::bit_floor<uint64_t>(size - 1);
}

Tensor batched(const Tensor& matrices) {
  const int64_t batch = c10::multiply_integers(matrices.sizes().slice(0, matrices.dim() - 2));
  return matrices.view({batch, matrices.size(-2), matrices.size(-1)});
}

Tensor batched_columns(const Tensor& vectors) {
  return batched(vectors.unsqueeze(-1));
}

Tensor batched_like(const Tensor& matrices, const Tensor& like) {
  at::DimVector sizes(like.sizes().slice(0, like.dim() - 2));
  const int64_t batch = c10::multiply_integers(sizes);
  sizes.append({matrices.size(-2), matrices.size(-1)});
  return matrices.expand(sizes).reshape({batch, matrices.size(-2), matrices.size(-1)});
}

Tensor new_matrices(int64_t batch, int64_t rows, int64_t columns, c10::ScalarType dtype) {
  return new_tensor({batch, columns, rows}, dtype).mT();
}

const Tensor& fill_identity(const Tensor& matrices) {
  matrices.zero_().diagonal(0, -2, -1).fill_(1);
  return matrices;
}

Tensor magnitude_of(const Tensor& matrices) {
  static const Functor kPowerOfTwo("ops/linalg/power_of_two", "PowerOfTwo", {"x"});
  const Tensor largest = matrices.abs().amax({1, 2}, true);
  map(pointwise(largest, {largest}, Result::Common), kPowerOfTwo);
  return largest;
}

void subtract_product(const Tensor& c, const Tensor& a, const Tensor& b) {
  multiply_matrices(c, a, b, c, 1, -1);
}

}  // namespace metalops::ops
