// Vulkan's default floating point is "fast math". This turns it off in a compiled module, and reads what that
// needs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace metalops::gpu::vulkan {

// One mode, for floats of 16, 32 and 64 bits.
struct FloatControl {
  std::array<bool, 3> supported{};
  std::array<bool, 3> tied{};  // these widths can only have it together
};

// What a device can be asked for.
struct FloatControls {
  FloatControl special_values;  // keep NaN, infinity and the sign of zero
  FloatControl subnormals;
  FloatControl round_to_even;
};

// Asks for each of `controls`, and forbids the driver to fuse or reorder arithmetic.
std::vector<uint32_t> with_strict_floats(std::string_view module, const FloatControls& controls);

bool computes_in_float16(std::span<const uint32_t> module);

}  // namespace metalops::gpu::vulkan
