// Convolutions with few filters in a group. Mirrors shaders/ops/conv/direct.slang and weight_direct.slang.
#include "kernels/copy.h"
#include "ops/conv/conv.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

// Long enough that adding up the spans is a small part of the work.
constexpr int64_t kPositionsPerSpan = 4096;

int64_t spatial_size(const at::Tensor& tensor) {
  return c10::multiply_integers(tensor.sizes().slice(2));
}

Launch& pass_geometry(Launch& launch, const at::Tensor& output, const at::Tensor& input,
                      const at::Tensor& weight, const Convolution& conv) {
  launch.type("In", input.scalar_type()).constant("Dims", conv.dims()).flag("Transposed", conv.transposed);
  launch.divisor(output.size(1) / conv.groups).u32(input.size(1) / conv.groups).u32(spatial_size(weight));
  launch.u32(input.stride(0)).u32(input.stride(1)).u32(output.stride(0)).u32(output.stride(1));
  for (int64_t d = conv.dims() - 1; d >= 0; --d) {
    launch.divisor(output.size(d + 2)).divisor(weight.size(d + 2)).divisor(conv.stride[d]);
    launch.i32(conv.padding[d]).i32(conv.dilation[d]).u32(input.size(d + 2));
    launch.u32(input.stride(d + 2)).u32(output.stride(d + 2));
  }
  return launch;
}

}  // namespace

void convolve_directly(const at::Tensor& out, const at::Tensor& input, const at::Tensor& weight,
                       const at::Tensor& bias, const Convolution& conv) {
  const at::Tensor dense = weight.contiguous();
  Launch launch("ops/conv/direct");
  launch.flag("ChannelsLast", is_channels_last(out)).write(out).read(input).read(dense).read(bias);
  launch.u32(out.numel()).divisor(out.size(1));
  pass_geometry(launch, out, input, weight, conv).run_threads(out.numel());
}

void weight_gradient_directly(const at::Tensor& out, const at::Tensor& input, const at::Tensor& gradient,
                              const Convolution& conv) {
  const int64_t positions = gradient.size(0) * spatial_size(gradient);
  const at::Tensor partials = new_tensor({ceil_div(positions, kPositionsPerSpan), out.numel()}, c10::kFloat);
  Launch launch("ops/conv/weight_direct");
  launch.write(partials)
      .read(input)
      .read(gradient)
      .u32(partials.numel())
      .u32(positions)
      .u32(kPositionsPerSpan);
  launch.divisor(out.numel()).divisor(spatial_size(out)).divisor(out.size(1));
  pass_geometry(launch, gradient, input, out, conv)
      .run_threads(partials.numel() * properties().subgroup_size);
  copy_on_device(out, partials.sum(0).view(out.sizes()));
}

}  // namespace metalops::ops
