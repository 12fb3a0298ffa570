// What the convolution kernels share. Tensors are [batch, channel, spatial...].
#pragma once

#include <ATen/core/Tensor.h>

namespace metalops {
class Fusion;
}

namespace metalops::ops {

struct Convolution {
  int64_t dims() const { return stride.size(); }

  at::DimVector stride, padding, dilation;
  int64_t groups;
  bool transposed;
  const Fusion* fusion = nullptr;  // takes the sums of a tiled one that is not transposed
};

// Each writes all of `out`, whose size may be any that the input leads to. The bias may be undefined.
void convolve_by_gemm(const at::Tensor& out, const at::Tensor& input, const at::Tensor& weight,
                      const at::Tensor& bias, const Convolution& conv);
void convolve_directly(const at::Tensor& out, const at::Tensor& input, const at::Tensor& weight,
                       const at::Tensor& bias, const Convolution& conv);
void convolve_by_sliding(const at::Tensor& out, const at::Tensor& input, const at::Tensor& weight,
                         const at::Tensor& bias, const Convolution& conv);

// For a convolution that is not transposed. `out` is contiguous or channels-last.
void weight_gradient_by_gemm(const at::Tensor& out, const at::Tensor& input, const at::Tensor& gradient,
                             const Convolution& conv);
void weight_gradient_directly(const at::Tensor& out, const at::Tensor& input, const at::Tensor& gradient,
                              const Convolution& conv);
void weight_gradient_by_sliding(const at::Tensor& out, const at::Tensor& input, const at::Tensor& gradient,
                                const Convolution& conv);

// Whether the sliding kernels take it: images, summed in float32.
bool can_slide(const at::Tensor& input, const Convolution& conv);

inline bool is_channels_last(const at::Tensor& tensor) {
  return tensor.size(1) > 1 && tensor.stride(1) == 1;
}

}  // namespace metalops::ops
