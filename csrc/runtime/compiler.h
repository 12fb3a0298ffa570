// Slang source to a target's code. The compiler library is loaded on the first call.
#pragma once

#include <string>
#include <vector>

#include "gpu/gpu.h"

namespace metalops {

// What the modules in shaders/lib are compiled for.
struct CompileTarget {
  static CompileTarget of(const gpu::Properties& device, uint32_t group_size) {
    return {device.target,  device.subgroup_size_in(group_size), device.ieee_division, device.atomic_float32,
            device.float16, device.has_few_registers()};
  }

  gpu::Target target;
  uint32_t subgroup_size;
  bool ieee_division;
  bool atomic_float32;
  bool float16;
  bool few_registers;

  auto operator<=>(const CompileTarget&) const = default;
};

enum class Product { Kernel, Exports };

struct Compiled {
  // Of a Kernel, a line of "offset name type" for each member of its Args. Otherwise a line for each `export
  // void` function: its name and its parameters' types, between tabs.
  std::string reflection;
  std::string code;                // of a Kernel
  std::vector<std::string> files;  // that the compiler read
};

// `source` has one entry point, `run`. Raises with the compiler's messages.
Compiled compile(const std::string& source, const CompileTarget& target, Product product);

}  // namespace metalops
