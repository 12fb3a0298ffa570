// For kernels with a thread per element of a (batch, channel, space...) tensor, whose batch may be missing.
// Mirrors shaders/kernels/planes.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include "runtime/launch.h"

namespace metalops {

// Kernels see three axes of space: axis 0 is the last dimension, and those past `rank` have size 1.
constexpr int64_t kSpaceAxes = 3;

inline int64_t extent(const at::Tensor& tensor, int64_t rank, int64_t axis) {
  return axis < rank ? tensor.size(-1 - axis) : 1;
}

// A new tensor with other sizes of space, in the memory format of `like`.
at::Tensor new_planes(const at::Tensor& like, c10::IntArrayRef space, c10::ScalarType dtype);

// Kernels write contiguous or channels-last memory. Any other output gets a stand-in, which `finish` copies.
struct DenseOutput {
  DenseOutput(const at::Tensor& given, int64_t rank);
  // With the strides of `like`.
  DenseOutput(const at::Tensor& given, const at::Tensor& like);
  void finish() const;

  at::Tensor given, tensor;
};

// Leads from each element of the dense `output` to its plane of `input`.
struct Planes {
  void pass_to(Launch& launch) const;

  const at::Tensor &output, &input;
  int64_t rank;
};

}  // namespace metalops
