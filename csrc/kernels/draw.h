// Fills tensors with random values. Mirrors shaders/kernels/draw.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include "torch/generator.h"

namespace metalops {

// One Slang expression over `random`, a Draw; the parameters `a` and `b`; and `x`, an element of the input.
// It must be static: kernels refer to it.
struct Distribution {
  // `fails` is a condition on `x` that raises `fault`.
  Distribution(const char* name, const char* expression, const char* fails = "false",
               const Fault* fault = nullptr);

  const char* name;
  const Fault* fault;
  std::string source;
};

struct DrawOptions {
  double a = 0, b = 0;
  // In place of `a` and `b`, as the integers args.a and args.b.
  std::optional<std::pair<uint64_t, uint64_t>> integers = std::nullopt;
  bool wide = false;      // each element needs 64 random bits
  at::Tensor input = {};  // of the output's shape
  at::Tensor mask = {};   // new and contiguous
};

// The values follow the order of the elements, whatever their strides.
void draw(const at::Tensor& out, const Distribution& distribution,
          const std::optional<at::Generator>& generator, const DrawOptions& options);

}  // namespace metalops
