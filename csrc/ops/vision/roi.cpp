// Pooling over regions of interest. Mirrors shaders/ops/vision/regions.slang.
#include "generated/vision/roi.h"

#include <ATen/Context.h>

#include <bit>

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;

struct Regions {
  // `samples` are along each side of a bin. Unless positive, there is about one for each pixel.
  Regions(const Tensor& image, const Tensor& rois, double scale, int64_t down, int64_t across,
          int64_t samples)
      : image(image), rois(rois.contiguous()), scale(scale) {
    TORCH_CHECK(image.dim() == 4 && rois.dim() == 2 && rois.size(1) == 5,
                "Expected an input [N, C, H, W] and rois [K, 5], but got ", image.sizes(), " and ",
                rois.sizes());
    TORCH_CHECK(down >= 0 && across >= 0, "The output size must not be negative, but is ", down, " x ",
                across);
    sizes = {rois.size(0), image.size(1), down, across};
    bins = c10::multiply_integers(sizes);
    TORCH_CHECK(bins == 0 || image.numel() > 0, "Regions were given for an empty input, ", image.sizes());
    // For a region as large as the image. Most are far smaller, so a team is kept small.
    turns = samples > 0 ? samples * samples
                        : ceil_div(image.size(2) * image.size(3), std::max<int64_t>(down * across, 1));
    team = std::min<int64_t>(std::bit_ceil<uint64_t>(ceil_div(turns, Launch::kMinSharedLoop)),
                             Launch::kGroupSize);
  }

  // Passes `regions` and the image's `strides`.
  Launch& pass(Launch& launch) const {
    static const Fault kNoImage{Fault::Type::Index,
                                "a region of interest names an image that is not in the batch"};
    const auto members = [&](Launch& inner) {
      inner.read("rois", rois).scalar("scale", scale, rois.scalar_type()).fault(&kNoImage);
      inner.divisor("binsAcross", sizes[3]).divisor("binsDown", sizes[2]).divisor("channels", sizes[1]);
      inner.u32("bins", bins).u32("team", team).u32("images", image.size(0));
      inner.u32("height", image.size(2)).u32("width", image.size(3));
    };
    launch.type("Element", rois.scalar_type()).nested("regions", members).operations(8.0 * bins * turns);
    for (const int64_t stride : image.strides()) launch.u32("strides", stride);
    return launch;
  }

  int64_t groups() const { return ceil_div(bins * team, Launch::kGroupSize); }

  Tensor image, rois;
  double scale;
  std::array<int64_t, 4> sizes;
  int64_t bins, turns, team;
};

void check_same_dtype(const Tensor& input, const Tensor& rois) {
  TORCH_CHECK(input.dtype() == rois.dtype(), "Expected the input and the rois to have one dtype, but got ",
              input.dtype(), " and ", rois.dtype());
}

void align(const Regions& regions, const Tensor& result, const Tensor& source, int64_t samples,
           bool aligned) {
  check_same_dtype(source, regions.rois);
  if (regions.bins == 0) return;
  Launch launch("ops/vision/roi_align");
  launch.type("Result", result.scalar_type()).type("Sum", value_type(result.scalar_type()));
  launch.flag("Backward", result.is_same(regions.image)).write("result", result).read("source", source);
  regions.pass(launch).i32("samples", samples).u32("aligned", aligned).run(regions.groups());
}

}  // namespace

Tensor roi_align(const Tensor& input, const Tensor& rois, double scale, int64_t down, int64_t across,
                 int64_t samples, bool aligned) {
  const Regions regions(input, rois, scale, down, across, samples);
  const Tensor result = new_tensor(regions.sizes, input.scalar_type());
  align(regions, result, input, samples, aligned);
  return result;
}

Tensor roi_align_backward(const Tensor& grad, const Tensor& rois, double scale, int64_t down, int64_t across,
                          int64_t images, int64_t channels, int64_t height, int64_t width, int64_t samples,
                          bool aligned) {
  at::globalContext().alertNotDeterministic("roi_align_backward");
  TORCH_CHECK_TYPE(grad.scalar_type() != c10::kDouble || properties().atomic_int64, properties().name,
                   " has no 64-bit atomics, which roi_align's gradient needs in float64; use float32");
  const Tensor result = new_tensor({images, channels, height, width}, value_type(grad.scalar_type())).zero_();
  const Regions regions(result, rois, scale, down, across, samples);
  TORCH_CHECK(grad.sizes().equals(regions.sizes), "roi_align: the gradient doesn't match the output");
  align(regions, result, grad.contiguous(), samples, aligned);
  return result.to(grad.scalar_type());
}

std::tuple<Tensor, Tensor> roi_pool(const Tensor& input, const Tensor& rois, double scale, int64_t down,
                                    int64_t across) {
  const Regions regions(input, rois, scale, down, across, 0);
  check_same_dtype(input, rois);
  const Tensor result = new_tensor(regions.sizes, input.scalar_type());
  const Tensor places = new_tensor(regions.sizes, c10::kInt);
  if (regions.bins == 0) return {result, places};
  Launch launch("ops/vision/roi_pool");
  regions.pass(launch.write("result", result).write("places", places).read("image", input))
      .run(regions.groups());
  return {result, places};
}

}  // namespace metalops::ops
