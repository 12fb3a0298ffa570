// Non-maximum suppression, in memory that is linear in the boxes. Mirrors shaders/ops/vision/boxes.slang.
#include "generated/vision/nms.h"

#include <cmath>

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

// One group settles so many boxes in order, with a thread for each 32.
constexpr int64_t kBlock = 1024, kBlockWords = kBlock / 32;

// For `x` of that dtype, `x > result` just when `x > number` in float64, which is how the CPU compares.
double rounded_down(double number, c10::ScalarType dtype) {
  if (dtype == c10::kDouble) return number;
  const float nearest = static_cast<float>(number);
  return nearest > number ? std::nextafter(nearest, -INFINITY) : nearest;
}

}  // namespace

at::Tensor nms(const at::Tensor& dets, const at::Tensor& scores, double iou_threshold) {
  TORCH_CHECK(dets.dim() == 2 && dets.size(1) == 4 && scores.sizes() == dets.sizes().slice(0, 1),
              "nms takes boxes [n, 4] and scores [n], but got ", dets.sizes(), " and ", scores.sizes());
  TORCH_CHECK(dets.dtype() == scores.dtype(), "nms takes boxes and scores of one dtype, but got ",
              dets.dtype(), " and ", scores.dtype());
  const c10::ScalarType dtype = dets.scalar_type();
  const int64_t count = dets.size(0);
  const double threshold = rounded_down(iou_threshold, dtype);
  const at::Tensor order = scores.detach().argsort(/*stable=*/true, 0, /*descending=*/true);
  const at::Tensor boxes = dets.detach().index_select(0, order).contiguous();
  const at::Tensor overlaps = new_tensor({count, kBlockWords}, c10::kInt);
  const at::Tensor kept = new_tensor({count}, c10::kBool).fill_(true);
  constexpr double kOperationsPerWord = 32 * 30;

  Launch pairs("ops/vision/nms_pairs");
  pairs.type("Element", dtype).constant("Block", kBlock).operations(kOperationsPerWord * overlaps.numel());
  pairs.write("overlaps", overlaps).read("boxes", boxes).scalar("threshold", threshold, dtype);
  pairs.u32("count", count).run_threads(overlaps.numel());
  for (int64_t first = 0; first < count; first += kBlock) {
    Launch settle("ops/vision/nms_settle");
    settle.type("Element", dtype).constant("Block", kBlock).write("kept", kept).read("overlaps", overlaps);
    settle.u32("first", first).u32("count", count).run(1, kBlockWords);

    const int64_t later = std::max<int64_t>(count - first - kBlock, 0);
    Launch suppress("ops/vision/nms_suppress");
    suppress.type("Element", dtype).constant("Block", kBlock).write("kept", kept).read("boxes", boxes);
    suppress.scalar("threshold", threshold, dtype).u32("first", first).u32("count", count);
    suppress.operations(kOperationsPerWord * kBlockWords * later);
    suppress.run(ceil_div(later, Launch::kGroupSize) * kBlockWords);
  }
  return order.masked_select(kept);
}

}  // namespace metalops::ops
