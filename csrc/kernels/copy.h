// New tensors, and copies within a device. Mirrors shaders/kernels/transpose.slang.
#pragma once

#include <ATen/core/Tensor.h>

namespace metalops {

// Converts and copies `from` into `to`. They have one shape, and don't overlap in part.
void copy_on_device(const at::Tensor& to, const at::Tensor& from);

// A new contiguous tensor on the current device.
at::Tensor new_tensor(c10::IntArrayRef sizes, c10::ScalarType dtype);

// The CPU's warning for the few ops that accept an output whose elements share memory. True if they do.
bool warn_if_expanded(const char* op, const at::Tensor& self);

// For kernels that write contiguous memory: calls `write` with `out`, or with a stand-in that is then copied.
template <class Write>
void write_contiguous(const at::Tensor& out, Write write) {
  if (out.is_contiguous()) return write(out);
  const at::Tensor stand_in = new_tensor(out.sizes(), out.scalar_type());
  write(stand_in);
  copy_on_device(out, stand_in);
}

}  // namespace metalops
