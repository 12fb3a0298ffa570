// Pointwise code that torch.compile has moved into the product before it. It takes the place of the store.
#pragma once

#include <ATen/core/Tensor.h>

#include "runtime/launch.h"

namespace metalops {

// torch_metalops/_compile/epilogue.py writes the source, a `struct Fusion`. It reads each operand as the
// product's shape or as one line of it, and stores each result in that shape.
class Fusion {
 public:
  Fusion(std::string_view source, at::TensorList operands, at::IntArrayRef shape, at::IntArrayRef dtypes);

  // Defines FUSED, and passes `fusion`. A run of sums lies `along_line`, or else at one place of it.
  void pass_to(Launch& launch, bool along_line = true) const;

  std::vector<at::Tensor> results;

 private:
  const char* source_;
  std::vector<at::Tensor> operands_;
};

}  // namespace metalops
