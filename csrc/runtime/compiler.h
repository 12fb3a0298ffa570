// Slang source to a target's code. The compiler library is loaded on the first call.
#pragma once

#include <string>

#include "gpu/gpu.h"

namespace metalops {

// What the modules in shaders/lib are compiled for.
struct CompileTarget {
  gpu::Target target;
  uint32_t subgroup_size;
  bool ieee_division;
  bool atomic_float32;

  auto operator<=>(const CompileTarget&) const = default;
};

// `source` has one entry point, `run`. Raises with the compiler's messages.
std::string compile(const std::string& source, const CompileTarget& target);

}  // namespace metalops
