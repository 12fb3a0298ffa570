// Vulkan's default floating point is "fast math". This turns it off in a compiled module.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace metalops::gpu::vulkan {

// What a device can be asked for, in 16, 32 and 64 bits.
struct FloatControls {
  std::array<bool, 3> special_values{};  // keep NaN, infinity and the sign of zero
  std::array<bool, 3> subnormals{};
  std::array<bool, 3> round_to_even{};
};

// Asks for each of `controls`, and forbids the driver to fuse or reorder arithmetic.
std::vector<uint32_t> with_strict_floats(std::string_view module, const FloatControls& controls);

}  // namespace metalops::gpu::vulkan
