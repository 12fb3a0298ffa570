// Convolutions as matrix products. Mirrors shaders/ops/conv/gemm.slang and weight_gemm.slang.
#include <numeric>

#include "kernels/copy.h"
#include "kernels/fusion.h"
#include "kernels/gemm.h"
#include "ops/conv/conv.h"

namespace metalops::ops {
namespace {

// For the weight gradient, groups of up to so many filters are merged until they have those of a small tile.
constexpr int64_t kMaxMergingFilters = 8, kMergedFilters = 32;

// One spatial dimension of a product: it reads input[position step + tap tap_step + offset].
struct Axis {
  int64_t positions, taps, step, tap_step, offset;
};
using Axes = c10::SmallVector<Axis, 3>;

// [batch, spatial..., group, channel]
at::Tensor packed_pixels(const at::Tensor& tensor, int64_t groups) {
  return packed(tensor.movedim(1, -1).unflatten(-1, {groups, tensor.size(1) / groups}));
}

Axes plain_axes(at::IntArrayRef output_sizes, at::IntArrayRef weight_sizes, const Convolution& conv) {
  Axes axes;
  for (int64_t d = 0; d < conv.dims(); ++d) {
    axes.push_back(
        {output_sizes[d + 2], weight_sizes[d + 2], conv.stride[d], conv.dilation[d], -conv.padding[d]});
  }
  return axes;
}

int64_t product(const Axes& axes, int64_t Axis::* member) {
  return std::accumulate(axes.begin(), axes.end(), int64_t{1},
                         [&](int64_t so_far, auto& axis) { return so_far * axis.*member; });
}

void pass_patches(Launch& launch, const at::Tensor& pixels, const Axes& axes) {
  launch.constant("Dims", axes.size())
      .divisor("patches.channels", pixels.size(-1))
      .u32("patches.pixelStride", pixels.size(-1) * pixels.size(-2));
  for (size_t d = axes.size(); d-- > 0;) {
    const Axis& axis = axes[d];
    launch.divisor("patches.axes.positions", axis.positions)
        .divisor("patches.axes.taps", axis.taps)
        .u32("patches.axes.size", pixels.size(d + 1))
        .i32("patches.axes.step", axis.step)
        .i32("patches.axes.tapStep", axis.tap_step)
        .i32("patches.axes.offset", axis.offset);
  }
}

// Everything of one product but its input.
struct Product {
  at::Tensor out;
  at::Tensor filters;  // [group, filter, tap..., channel], or with a phase after the filter
  Axes axes = {};
  int64_t phases = 1, shift = 0;

  int64_t boundaries(bool channels_last) const {
    if (phases > 1 ||
        !out.is_contiguous(channels_last ? out.suggest_memory_format() : at::MemoryFormat::Contiguous))
      return 1;
    if (channels_last && out.stride(1) != 1) return 1;
    return Region(out).address / out.element_size() |
           (channels_last ? filters.size(1) : product(axes, &Axis::positions));
  }

  void run(const at::Tensor& pixels, const at::Tensor& bias, const Fusion* fusion = nullptr) const {
    const int64_t groups = filters.size(0), per_group = filters.size(1);
    const int64_t lines = per_group * phases, positions = out.size(0) * product(axes, &Axis::positions);
    const at::Tensor matrix = packed(filters);
    const bool channels_last = is_channels_last(out);
    const Gemm gemm{.dtype = pixels.scalar_type(),
                    .batches = groups,
                    .m = channels_last ? positions : lines,
                    .n = channels_last ? lines : positions,
                    .k = product(axes, &Axis::taps) * pixels.size(-1),
                    .interleave = channels_last ? 1 : phases,
                    .boundaries = boundaries(channels_last),
                    .fuses = fusion != nullptr};
    gemm.run(channels_last ? "ops/conv/gemm_nhwc" : "ops/conv/gemm_nchw", [&](Launch& launch) {
      launch.write("output", fusion ? Region() : Region(out))
          .read("input", pixels)
          .read("filters", matrix)
          .read("bias", bias);
      pass_patches(launch, pixels, axes);
      launch.divisor("phases", phases)
          .i32("shift", shift)
          .u32("width", out.size(-1))
          .u32("channelsPerGroup", per_group)
          .u32("batchStride", out.stride(0))
          .u32("channelStride", out.stride(1));
      for (int64_t d = out.dim() - 1; d >= 2; --d) launch.u32("strides", out.stride(d));
      if (fusion) fusion->pass_to(launch, channels_last);
    });
  }
};

// A transposed convolution has output + padding = input stride + tap dilation. The outputs of one phase,
// which are `stride` apart, all meet the same taps, and so are a plain convolution. Calls `run` with each
// such product.
void for_each_phase(const Product& outer, const Convolution& conv,
                    c10::function_ref<void(const Product&)> run) {
  const int64_t d = outer.axes.size();
  if (d == conv.dims()) return run(outer);
  const int64_t stride = conv.stride[d], dilation = conv.dilation[d], padding = conv.padding[d];
  const int64_t size = outer.out.size(d + 2), taps = outer.filters.size(d + 2);

  // Where all phases of the innermost dimension have as many taps, one product does them and writes whole
  // lines.
  if (d + 1 == conv.dims() && dilation == 1 && taps % stride == 0) {
    Product all = outer;
    all.filters = outer.filters.unflatten(d + 2, {taps / stride, stride}).movedim(d + 3, 2);
    all.phases = stride;
    all.shift = -(padding % stride);
    all.axes.push_back({ceil_div(size - all.shift, stride), taps / stride, 1, -1, padding / stride});
    return run(all);
  }
  const int64_t common = std::gcd(stride, dilation);
  for (int64_t phase = 0; phase < std::min(stride, size); ++phase) {
    int64_t first = 0;
    while (first < taps && (phase + padding - first * dilation) % stride != 0) ++first;
    Product one{outer.out.slice(d + 2, phase, size, stride),
                outer.filters.slice(d + 2, first, taps, stride / common), outer.axes};
    one.axes.push_back({one.out.size(d + 2), one.filters.size(d + 2), 1, -dilation / common,
                        (phase + padding - first * dilation) / stride});
    for_each_phase(one, conv, run);
  }
}

}  // namespace

void convolve_by_gemm(const at::Tensor& out, const at::Tensor& input, const at::Tensor& weight,
                      const at::Tensor& bias, const Convolution& conv) {
  const at::Tensor pixels = packed_pixels(input, conv.groups);
  const at::Tensor grouped = weight.unflatten(0, {conv.groups, weight.size(0) / conv.groups});
  if (!conv.transposed) {
    return Product{out, grouped.movedim(2, -1), plain_axes(out.sizes(), weight.sizes(), conv)}.run(
        pixels, bias, conv.fusion);
  }
  const DisjointWrites together(out);
  for_each_phase({out, grouped.movedim(1, -1)}, conv, [&](const Product& phase) { phase.run(pixels, bias); });
}

void weight_gradient_by_gemm(const at::Tensor& out, const at::Tensor& input, const at::Tensor& gradient,
                             const Convolution& conv) {
  const int64_t filters = out.size(0) / conv.groups;
  int64_t merged = filters > 0 && filters <= kMaxMergingFilters ? kMergedFilters / filters : 1;
  while (conv.groups % merged) --merged;
  if (merged > 1) {
    // A merged group's gradient has those of its members on its diagonal.
    Convolution fewer = conv;
    fewer.groups /= merged;
    at::DimVector sizes(out.sizes());
    sizes[1] *= merged;
    const at::Tensor wide = new_tensor(sizes, out.scalar_type());
    weight_gradient_by_gemm(wide, input, gradient, fewer);
    const at::Tensor blocks =
        wide.unflatten(1, {merged, out.size(1)}).unflatten(0, {fewer.groups, merged, filters});
    return copy_on_device(out.unflatten(0, {fewer.groups, merged, filters}),
                          blocks.diagonal(0, 1, 3).movedim(-1, 1));
  }
  const at::Tensor pixels = packed_pixels(input, conv.groups), factors = packed_pixels(gradient, conv.groups);
  const Axes axes = plain_axes(gradient.sizes(), out.sizes(), conv);
  const int64_t taps = product(axes, &Axis::taps), channels = out.size(1);
  const Gemm gemm{.dtype = out.scalar_type(),
                  .batches = conv.groups,
                  .m = out.size(0) / conv.groups,
                  .n = taps * pixels.size(-1),
                  .k = input.size(0) * product(axes, &Axis::positions),
                  .a_along_k = false,
                  .b_along_k = false};
  gemm.run("ops/conv/weight_gemm", [&](Launch& launch) {
    launch.write("output", out).read("input", pixels).read("gradient", factors);
    pass_patches(launch, pixels, axes);
    launch.u32("paddedFilters", factors.size(-1))
        .u32("channels", channels)
        .u32("filterStride", taps * channels);
    launch.u32("tapStride", out.is_contiguous() ? 1 : channels)
        .u32("channelStride", out.is_contiguous() ? taps : 1);
  });
}

}  // namespace metalops::ops
