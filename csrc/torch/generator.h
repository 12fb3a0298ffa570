// The device's random number generators.
#pragma once

#include <ATen/core/Generator.h>

#include "runtime/launch.h"

namespace metalops {

// One launch's random numbers. Mirrors PhiloxSource in shaders/lib/philox.slang.
struct Philox {
  struct State {
    uint64_t seed, offset;
  };

  // Advances `generator`, or the current device's default one.
  static Philox next(const std::optional<at::Generator>& generator = std::nullopt);

  void pass_to(Launch& launch) const {
    launch.u64("state.seed", state.seed).u64("state.offset", state.offset).u64("origin", origin);
  }

  State state;
  // In a graph, where each replay puts the generator's State. The offset above counts from that one's.
  gpu::Address origin = 0;
};

// Moves a generator's offset on, modulo 2^64, and returns its state from before.
Philox::State advance(const at::Generator& generator, uint64_t distance);

// None of these needs a driver. An index of -1 is the current device.
at::Generator new_generator(c10::DeviceIndex index);
const at::Generator& default_generator(c10::DeviceIndex index);
void seed_default_generators(uint64_t seed);

}  // namespace metalops
