// Convolution and its gradients: checks, output layout, and the choice of kernel.
#include "ops/conv/conv.h"

#include <ATen/native/ConvUtils.h>
#include <ATen/ops/empty.h>

#include "generated/conv/conv.h"
#include "kernels/fusion.h"
#include "kernels/gemm_tiers.h"
#include "kernels/matmul.h"
#include "runtime/dtype.h"

namespace metalops::ops {
namespace {

// With fewer filters in a group, most of any tile is empty...
constexpr int64_t kMinTiledFilters = 8;
// ...but one thread shouldn't sum more products than this.
constexpr int64_t kMaxDirectProducts = 1024;
// Where there are several groups, the sliding kernels take up to this many filters in each. On an H100 in
// float16, they were twice as fast as a product with 8, and half as fast with 16.
constexpr int64_t kMaxSlidingFilters = 8;
// With cooperative matrices, the weight gradient is a product from this many channels in a group. On an H200,
// it was a quarter faster than sliding with 8, and a fifth slower with 4.
constexpr int64_t kMinChannelsForMatrices = 8;
// From this many pixels, a 1 x 1 convolution multiplies each image where it lies instead of repacking the
// batch.
constexpr int64_t kMinPixelsForMatmul = 512;

at::MemoryFormat memory_format(const at::Tensor& input, const at::Tensor& weight) {
  const at::MemoryFormat format = input.suggest_memory_format();
  return format == at::MemoryFormat::Contiguous ? weight.suggest_memory_format() : format;
}

// PyTorch hands over a 1-D convolution as a 2-D one of height 1. Drops such a dimension.
template <class... Tensors>
void simplify(Convolution& conv, Tensors&... tensors) {
  while (conv.dims() > 1 && conv.padding[0] == 0 && ((tensors.size(2) == 1) && ...)) {
    ((tensors = tensors.squeeze(2)), ...);
    for (at::DimVector* values : {&conv.stride, &conv.padding, &conv.dilation})
      values->erase(values->begin());
  }
}

bool is_pointwise(const at::Tensor& out, const at::Tensor& input, const at::Tensor& weight,
                  const Convolution& conv) {
  const auto all_are = [](at::IntArrayRef values, int64_t value) {
    return std::ranges::count(values, value) == std::ssize(values);
  };
  return conv.groups == 1 && all_are(weight.sizes().slice(2), 1) && all_are(conv.stride, 1) &&
         all_are(conv.padding, 0) && out.sizes().slice(2) == input.sizes().slice(2);
}

bool multiplies_in_place(const at::Tensor& out, const at::Tensor& input, const at::Tensor& weight,
                         const Convolution& conv) {
  return is_pointwise(out, input, weight, conv) && out.is_contiguous() && input.is_contiguous() &&
         out.stride(1) >= kMinPixelsForMatmul;
}

bool suits_sliding(int64_t filters, const Convolution& conv) {
  return conv.groups > 1 ? filters <= kMaxSlidingFilters : filters < kMinTiledFilters;
}

void convolve(at::Tensor out, at::Tensor input, at::Tensor weight, const at::Tensor& bias, Convolution conv) {
  if (out.numel() == 0) return;
  const int64_t filters = out.size(1) / conv.groups, products = weight.numel() / out.size(1);
  if (can_slide(input, conv) && suits_sliding(filters, conv) && products <= kMaxDirectProducts &&
      !is_pointwise(out, input, weight, conv)) {
    return convolve_by_sliding(out, input, weight, bias.defined() ? bias.contiguous() : bias, conv);
  }
  simplify(conv, out, input, weight);
  if (multiplies_in_place(out, input, weight, conv)) {
    const at::Tensor matrix = weight.flatten(1);
    if (conv.fusion) return multiply_matrices(out.flatten(2), matrix, input.flatten(2), *conv.fusion, -2);
    return multiply_matrices(out.flatten(2), conv.transposed ? matrix.t() : matrix, input.flatten(2),
                             bias.defined() ? bias.unsqueeze(1) : bias);
  }
  const bool direct = filters < kMinTiledFilters && products <= kMaxDirectProducts;
  (direct ? convolve_directly : convolve_by_gemm)(out, input, weight,
                                                  bias.defined() ? bias.contiguous() : bias, conv);
}

void weight_gradient(at::Tensor out, at::Tensor input, at::Tensor gradient, Convolution conv) {
  // The gradient of a transposed convolution is that of the plain one from its output to its input.
  if (std::exchange(conv.transposed, false)) std::swap(input, gradient);
  const int64_t filters = out.size(0) / conv.groups;
  const bool on_matrices = conv.groups > 1 && std::min(filters, out.size(1)) >= kMinChannelsForMatrices &&
                           has_cooperative_matrices(out.scalar_type(), properties());
  if (can_slide(input, conv) && gradient.numel() > 0 && suits_sliding(filters, conv) && !on_matrices)
    return weight_gradient_by_sliding(out, input, gradient, conv);
  simplify(conv, out, input, gradient);
  const bool direct = filters < kMinTiledFilters && value_type(out.scalar_type()) == c10::kFloat;
  (direct ? weight_gradient_directly : weight_gradient_by_gemm)(out, input, gradient, conv);
}

void check_dtypes(const at::Tensor& input, const at::Tensor& other, const char* name) {
  TORCH_CHECK(!other.defined() || other.dtype() == input.dtype(), "Input type (", input.dtype(), ") and ",
              name, " type (", other.dtype(), ") should be the same");
}

}  // namespace

at::Tensor convolution(const at::Tensor& input, const at::Tensor& weight,
                       const std::optional<at::Tensor>& bias, at::IntArrayRef stride, at::IntArrayRef padding,
                       at::IntArrayRef dilation, bool transposed, at::IntArrayRef output_padding,
                       int64_t groups) {
  check_dtypes(input, weight, "weight");
  check_dtypes(input, bias.value_or(at::Tensor()), "bias");
  for (size_t d = 0; d < stride.size(); ++d) {
    TORCH_CHECK(dilation[d] > 0, "dilation should be greater than zero, but got ", dilation);
    TORCH_CHECK(!transposed || output_padding[d] < std::max(stride[d], dilation[d]),
                "output padding must be smaller than either stride or dilation, but got output_padding=",
                output_padding);
  }
  const auto sizes =
      transposed ? at::native::conv_input_size(input.sizes(), weight.sizes(), padding, output_padding, stride,
                                               dilation, groups)
                 : at::native::conv_output_size(input.sizes(), weight.sizes(), padding, stride, dilation);
  TORCH_CHECK(*std::min_element(sizes.begin() + 2, sizes.end()) > 0, "Given input size ", input.sizes(),
              ", the calculated output size ", at::IntArrayRef(sizes), " is too small");
  const at::Tensor out = at::empty(sizes, input.options(), memory_format(input, weight));
  convolve(out, input, weight, bias.value_or(at::Tensor()),
           {at::DimVector(stride), at::DimVector(padding), at::DimVector(dilation), groups, transposed});
  return out;
}

std::vector<at::Tensor> fused_convolution(const at::Tensor& x, const at::Tensor& weight,
                                          at::IntArrayRef stride, at::IntArrayRef padding,
                                          at::IntArrayRef dilation, bool channels_last,
                                          std::string_view source, at::TensorList operands,
                                          at::IntArrayRef dtypes) {
  check_dtypes(x, weight, "weight");
  TORCH_INTERNAL_ASSERT(weight.size(0) >= kMinTiledFilters);
  std::vector<int64_t> sizes =
      at::native::conv_output_size(x.sizes(), weight.sizes(), padding, stride, dilation);
  std::vector<at::Tensor> in_order = operands.vec();
  if (channels_last) {
    std::rotate(sizes.begin() + 1, sizes.begin() + 2, sizes.end());
    for (at::Tensor& operand : in_order)
      operand = operand.dim() == x.dim() ? operand.movedim(1, -1) : operand;
  }
  Fusion fusion(source, in_order, sizes, dtypes);
  for (at::Tensor& result : fusion.results) result = channels_last ? result.movedim(-1, 1) : result;
  convolve(fusion.results[0], x, weight, {},
           {at::DimVector(stride), at::DimVector(padding), at::DimVector(dilation), 1, false, &fusion});
  return fusion.results;
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> convolution_backward(
    const at::Tensor& grad_output, const at::Tensor& input, const at::Tensor& weight, at::IntArrayRef stride,
    at::IntArrayRef padding, at::IntArrayRef dilation, bool transposed, at::IntArrayRef, int64_t groups,
    std::array<bool, 3> wanted) {
  check_dtypes(input, weight, "weight");
  check_dtypes(input, grad_output, "gradient");
  TORCH_CHECK(grad_output.dim() == input.dim() && grad_output.size(0) == input.size(0) &&
                  grad_output.size(1) == (transposed ? weight.size(1) * groups : weight.size(0)),
              "a gradient of size ", grad_output.sizes(), " doesn't fit this convolution");
  Convolution conv{at::DimVector(stride), at::DimVector(padding), at::DimVector(dilation), groups,
                   transposed};
  at::Tensor grad_input, grad_weight, grad_bias;
  if (wanted[0]) grad_input = at::empty(input.sizes(), input.options(), memory_format(input, weight));
  // Where both products would repack the gradient as channels-last, they share one copy.
  const bool shared = wanted[0] && wanted[1] && groups == 1 && input.dim() == 4 &&
                      std::min(weight.size(0), weight.size(1)) >= kMinTiledFilters &&
                      grad_output.size(1) % Gemm::pack_size(input.scalar_type()) == 0 &&
                      !multiplies_in_place(grad_input, grad_output, weight, conv);
  const at::Tensor gradient = shared ? grad_output.contiguous(at::MemoryFormat::ChannelsLast) : grad_output;
  if (wanted[1]) {
    grad_weight = at::empty(weight.sizes(), weight.options(), weight.suggest_memory_format());
    weight_gradient(grad_weight, input, gradient, conv);
  }
  if (wanted[0]) {
    conv.transposed = !transposed;
    convolve(grad_input, gradient, weight, {}, conv);
  }
  if (wanted[2]) {
    at::DimVector others(grad_output.dim() - 1, 0);
    std::iota(others.begin() + 1, others.end(), 2);
    grad_bias = grad_output.sum(others);
  }
  return {grad_input, grad_weight, grad_bias};
}

}  // namespace metalops::ops
