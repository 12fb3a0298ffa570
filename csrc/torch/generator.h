// The device's random number generators.
#pragma once

#include <ATen/core/Generator.h>

#include "runtime/launch.h"

namespace metalops {

// One launch's random numbers. Mirrors shaders/lib/philox.slang.
struct Philox {
  // Advances `generator`, or the current device's default one.
  static Philox next(const std::optional<at::Generator>& generator = std::nullopt);

  Launch& pass_to(Launch& launch) const { return launch.u64(seed).u64(offset); }

  uint64_t seed, offset;
};

// None of these needs a driver. An index of -1 is the current device.
at::Generator new_generator(c10::DeviceIndex index);
const at::Generator& default_generator(c10::DeviceIndex index);
void seed_default_generators(uint64_t seed);

}  // namespace metalops
