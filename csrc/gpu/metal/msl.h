// Kernels for Apple's GPUs: what they may assume, and what their source needs after Slang.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace metalops::gpu::metal {

constexpr uint32_t kSubgroupSize = 32;
// The most that setBytes takes.
constexpr uint32_t kArgumentBytes = 4096;

// Forbids the compiler to fuse arithmetic, and gives 64-bit literals a type that Metal has.
std::string strict_msl(std::string_view code);

}  // namespace metalops::gpu::metal
