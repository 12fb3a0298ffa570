// Fills tensors with random values. Mirrors shaders/kernels/draw.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include "kernels/functor.h"
#include "torch/generator.h"

namespace metalops {

struct DrawOptions {
  double a = 0, b = 0;  // the distribution's scalars
  // In place of `a` and `b`, for a distribution whose scalars are uint64_t.
  std::optional<std::pair<uint64_t, uint64_t>> integers = std::nullopt;
  bool wide = false;      // each element needs 64 random bits
  at::Tensor input = {};  // of the output's shape
  at::Tensor mask = {};   // new and contiguous
};

// `distribution` is an IDistribution. The values follow the order of the elements, whatever their strides.
void draw(const at::Tensor& out, const Functor& distribution, const std::optional<at::Generator>& generator,
          const DrawOptions& options);

}  // namespace metalops
