// Convolutions with few filters in a group. Mirrors shaders/ops/conv/direct.slang and weight_direct.slang.
#include "kernels/copy.h"
#include "ops/conv/conv.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

// Long enough that adding up the splits is a small part of the work.
constexpr int64_t kPositionsPerSplit = 4096;
// Finding a tap's place takes most of them.
constexpr double kOperationsPerProduct = 16;

int64_t spatial_size(const at::Tensor& tensor) {
  return c10::multiply_integers(tensor.sizes().slice(2));
}

Launch& pass_geometry(Launch& launch, const at::Tensor& output, const at::Tensor& input,
                      const at::Tensor& weight, const Convolution& conv) {
  launch.type("In", input.scalar_type()).constant("Dims", conv.dims()).flag("Transposed", conv.transposed);
  launch.operations(kOperationsPerProduct * output.numel() * (input.size(1) / conv.groups) *
                    spatial_size(weight));
  launch.divisor("geometry.filters", output.size(1) / conv.groups)
      .u32("geometry.channels", input.size(1) / conv.groups)
      .u32("geometry.taps", spatial_size(weight));
  launch.u32("geometry.inputBatchStride", input.stride(0))
      .u32("geometry.inputChannelStride", input.stride(1))
      .u32("geometry.outputBatchStride", output.stride(0))
      .u32("geometry.outputChannelStride", output.stride(1));
  for (int64_t d = conv.dims() - 1; d >= 0; --d) {
    launch.divisor("geometry.axes.positions", output.size(d + 2))
        .divisor("geometry.axes.taps", weight.size(d + 2))
        .divisor("geometry.axes.stride", conv.stride[d]);
    launch.i32("geometry.axes.padding", conv.padding[d])
        .i32("geometry.axes.dilation", conv.dilation[d])
        .u32("geometry.axes.inputSize", input.size(d + 2));
    launch.u32("geometry.axes.inputStride", input.stride(d + 2))
        .u32("geometry.axes.outputStride", output.stride(d + 2));
  }
  return launch;
}

}  // namespace

void convolve_directly(const at::Tensor& out, const at::Tensor& input, const at::Tensor& weight,
                       const at::Tensor& bias, const Convolution& conv) {
  const at::Tensor dense = weight.contiguous();
  Launch launch("ops/conv/direct");
  launch.flag("ChannelsLast", is_channels_last(out))
      .write("output", out)
      .read("input", input)
      .read("weight", dense)
      .read("bias", bias);
  launch.u32("count", out.numel()).divisor("outputChannels", out.size(1));
  pass_geometry(launch, out, input, weight, conv).run_threads(out.numel());
}

void weight_gradient_directly(const at::Tensor& out, const at::Tensor& input, const at::Tensor& gradient,
                              const Convolution& conv) {
  const int64_t positions = gradient.size(0) * spatial_size(gradient);
  const at::Tensor partials = new_tensor({ceil_div(positions, kPositionsPerSplit), out.numel()}, c10::kFloat);
  Launch launch("ops/conv/weight_direct");
  launch.write("partials", partials)
      .read("input", input)
      .read("gradient", gradient)
      .u32("count", partials.numel())
      .u32("positions", positions)
      .u32("positionsPerSplit", kPositionsPerSplit);
  launch.divisor("weights", out.numel()).divisor("taps", spatial_size(out)).divisor("channels", out.size(1));
  pass_geometry(launch, gradient, input, out, conv)
      .run_threads(partials.numel() * properties().subgroup_size);
  copy_on_device(out, partials.sum(0).view(out.sizes()));
}

}  // namespace metalops::ops
