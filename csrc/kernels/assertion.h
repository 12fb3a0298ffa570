// Checks that don't wait for the device. Mirrors shaders/kernels/assertion.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include "runtime/launch.h"

namespace metalops {

// Raises `fault` at the next synchronisation if any element is zero.
void require_nonzero(const at::Tensor& tensor, const Fault& fault);

}  // namespace metalops
