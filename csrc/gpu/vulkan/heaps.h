// A physical device's memory: how much there is, and which of its types suit each purpose.
#pragma once

#include "gpu/gpu.h"
#include "gpu/vulkan/api.h"

namespace metalops::gpu::vulkan {

class Heaps {
 public:
  explicit Heaps(VkPhysicalDevice physical);

  // Of the heaps that hold tensors: all on an integrated GPU, and otherwise the largest of the GPU's own.
  uint64_t total(Kind kind) const;
  uint64_t largest(Kind kind) const;
  // Needs VK_EXT_memory_budget.
  uint64_t free(Kind kind) const;

  // The types to try in turn, at most one for each heap, among those whose bits are set in `allowed`.
  std::vector<uint32_t> types_for(Memory memory, Kind kind, uint32_t allowed) const;
  bool has(uint32_t type, VkMemoryPropertyFlags flags) const {
    return (memory_.memoryTypes[type].propertyFlags & flags) == flags;
  }

  static constexpr VkMemoryPropertyFlags kMapped =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  static constexpr VkMemoryPropertyFlags kCached = kMapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

 private:
  std::vector<uint32_t> for_tensors(Kind kind) const;

  VkPhysicalDevice physical_;
  VkPhysicalDeviceMemoryProperties memory_;
};

}  // namespace metalops::gpu::vulkan
