// Sampling images and volumes at the points of a grid.
#include "generated/resample/grid_sample.h"

#include <ATen/Context.h>
#include <ATen/native/GridSamplerUtils.h>

#include "compat/ops.h"
#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// Threads split a point's channels until there are this many groups for each compute unit.
constexpr int64_t kGroupsPerUnit = 16;
// Below this many channels in a thread, finding the point's pixels would be most of its work.
constexpr int64_t kMinChannelsPerThread = 4;

struct Sampler {
  Sampler(const Tensor& input, const Tensor& grid, int64_t mode, int64_t padding, bool align_corners)
      : input(input), grid(grid.contiguous()), mode(mode), padding(padding), align_corners(align_corners) {
    TORCH_CHECK(mode >= 0 && mode <= 2 && padding >= 0 && padding <= 2,
                "grid_sampler(): unknown interpolation or padding mode");
    TORCH_CHECK(input.dtype() == grid.dtype(),
                "grid_sampler(): expected input and grid to have same dtype, but ", "input has ",
                input.dtype(), " and grid has ", grid.dtype());
    const int64_t wanted = ceil_div(kGroupsPerUnit * properties().compute_units, groups_per_split());
    channels_per_thread = std::max(ceil_div(input.size(1), wanted), kMinChannelsPerThread);
  }

  int64_t rank() const { return input.dim() - 2; }
  int64_t points() const { return grid.numel() / rank(); }
  int64_t groups_per_split() const { return std::max<int64_t>(ceil_div(points(), Launch::kGroupSize), 1); }
  int64_t splits() const { return std::max<int64_t>(ceil_div(input.size(1), channels_per_thread), 1); }

  at::DimVector output_sizes() const {
    at::DimVector sizes{input.size(0), input.size(1)};
    sizes.append(grid.sizes().begin() + 1, grid.sizes().end() - 1);
    return sizes;
  }

  // Passes the arguments from `channelsPerThread` on, and runs.
  void run(Launch& launch) const {
    constexpr int64_t kTapsOfMode[] = {2, 1, 4};
    if (points() == 0) return;
    launch.type("Element", input.scalar_type()).constant("Rank", rank()).constant("Taps", kTapsOfMode[mode]);
    launch.u32("channelsPerThread", channels_per_thread)
        .u32("groupsPerSplit", groups_per_split())
        .read("sampler.input", input)
        .read("sampler.grid", grid)
        .u32("sampler.batchStride", input.stride(0))
        .u32("sampler.channelStride", input.stride(1));
    for (int64_t axis = 0; axis < rank(); ++axis) launch.u32("sampler.strides", input.stride(-1 - axis));
    for (int64_t axis = 0; axis < rank(); ++axis) launch.u32("sampler.sizes", input.size(-1 - axis));
    launch.u32("sampler.channels", input.size(1))
        .u32("sampler.padding", padding)
        .u32("sampler.alignsCorners", align_corners)
        .u32("sampler.count", points())
        .divisor("sampler.points", points() / input.size(0));
    launch.run(groups_per_split() * splits());
  }

  Tensor forward() const {
    const Tensor output = new_tensor(output_sizes(), input.scalar_type());
    Launch launch("ops/resample/grid_sample");
    run(launch.write("output", output));
    return output;
  }

  std::tuple<Tensor, Tensor> backward(const Tensor& grad_output, bool of_input) const {
    TORCH_CHECK(grad_output.sizes().equals(output_sizes()) && grad_output.dtype() == input.dtype(),
                "grid_sampler(): the gradient doesn't match the output");
    if (of_input) at::globalContext().alertNotDeterministic(c10::str("grid_sampler_", rank(), "d_backward"));
    const c10::ScalarType dtype = input.scalar_type(), sum = value_type(dtype);
    TORCH_CHECK_TYPE(dtype != c10::kDouble || properties().atomic_int64, properties().name,
                     " has no 64-bit atomics, which grid_sample's gradient needs in float64; use float32");
    const Tensor grad = grad_output.contiguous(), shares = new_tensor({splits(), grid.numel()}, sum);
    const Tensor grad_input = of_input ? new_tensor(input.sizes(), sum).zero_() : Tensor();
    Launch launch("ops/resample/grid_sample_backward");
    launch.type("Sum", sum).write("gradInput", grad_input).write("gradGrid", shares).read("gradOutput", grad);
    run(launch.u32("planeSize", c10::multiply_integers(input.sizes().slice(2))));
    const Tensor grad_grid = (splits() > 1 ? shares.sum(0) : shares).view(grid.sizes());
    return {of_input ? grad_input.to(dtype) : grad_input, grad_grid.to(dtype)};
  }

  Tensor input, grid;
  int64_t mode, padding;
  bool align_corners;
  int64_t channels_per_thread;
};

void check(const Tensor& input, const Tensor& grid, int64_t rank, int64_t mode) {
  TORCH_CHECK(input.dim() == rank + 2 && grid.dim() == rank + 2, "grid_sampler(): expected ", rank + 2,
              "D input and grid, but got input with sizes ", input.sizes(), " and grid with sizes ",
              grid.sizes());
  at::native::check_grid_sampler_common(input, grid);
  const bool is_cubic = mode == static_cast<int64_t>(at::native::detail::GridSamplerInterpolation::Bicubic);
  TORCH_CHECK(rank == 2 || !is_cubic || compat::kGridSampleHasCubicVolumes,
              "grid_sampler(): in this release of PyTorch, bicubic interpolation is only for 4D input");
}

}  // namespace

Tensor grid_sample2d(const Tensor& input, const Tensor& grid, int64_t mode, int64_t padding,
                     bool align_corners) {
  check(input, grid, 2, mode);
  return Sampler(input, grid, mode, padding, align_corners).forward();
}

Tensor grid_sample3d(const Tensor& input, const Tensor& grid, int64_t mode, int64_t padding,
                     bool align_corners) {
  check(input, grid, 3, mode);
  return Sampler(input, grid, mode, padding, align_corners).forward();
}

std::tuple<Tensor, Tensor> grid_sample_backward(const Tensor& grad_output, const Tensor& input,
                                                const Tensor& grid, int64_t mode, int64_t padding,
                                                bool align_corners, std::array<bool, 2> wanted) {
  check(input, grid, input.dim() == 5 ? 3 : 2, mode);
  return Sampler(input, grid, mode, padding, align_corners).backward(grad_output, wanted[0]);
}

}  // namespace metalops::ops
