// The Vulkan back end, for code that doesn't include Vulkan.
#pragma once

#include "gpu/gpu.h"

namespace metalops::gpu::vulkan {

// Each GPU once. At least one is usable: throws instead.
std::vector<std::unique_ptr<Adapter>> find_adapters();

}  // namespace metalops::gpu::vulkan
