// How many cores the GPU has. Metal doesn't tell, but the driver's entry in the I/O registry does.
#pragma once

#include <cstdint>
#include <optional>

namespace metalops::gpu::metal {

std::optional<uint32_t> count_cores();

}  // namespace metalops::gpu::metal
