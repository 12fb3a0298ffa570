#include "gpu/vulkan/heaps.h"

#include <array>
#include <utility>

namespace metalops::gpu::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;

// Memory properties to look for, best first.
std::vector<VkMemoryPropertyFlags> wishes(Memory memory, Kind kind) {
  if (memory == Memory::Host) return {Heaps::kCached, Heaps::kMapped};
  if (memory == Memory::Arguments) return {kLocal | Heaps::kMapped, Heaps::kMapped};
  if (kind != Kind::Integrated) return {kLocal};
  return {kLocal | Heaps::kCached, kLocal | Heaps::kMapped, kLocal, Heaps::kMapped};
}

}  // namespace

Heaps::Heaps(VkPhysicalDevice physical) : physical_(physical) {
  VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
  vk().GetPhysicalDeviceMemoryProperties2(physical, &all);
  memory_ = all.memoryProperties;
}

std::vector<uint32_t> Heaps::types_for(Memory memory, Kind kind, uint32_t allowed) const {
  std::vector<uint32_t> types;
  std::array<bool, VK_MAX_MEMORY_HEAPS> taken{};
  for (const VkMemoryPropertyFlags wish : wishes(memory, kind)) {
    // Drivers list the fastest first. Types with further properties need features, or are for images.
    for (uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
      const auto [flags, heap] = memory_.memoryTypes[type];
      const bool suits = allowed >> type & 1 && has(type, wish) && !(flags & ~(kLocal | kCached));
      if (suits && !std::exchange(taken[heap], true)) types.push_back(type);
    }
  }
  return types;
}

std::vector<uint32_t> Heaps::for_tensors(Kind kind) const {
  std::vector<uint32_t> heaps;
  for (const uint32_t type : types_for(Memory::Device, kind, UINT32_MAX))
    heaps.push_back(memory_.memoryTypes[type].heapIndex);
  std::ranges::sort(heaps, std::greater{}, [&](uint32_t heap) { return memory_.memoryHeaps[heap].size; });
  if (kind != Kind::Integrated && !heaps.empty()) heaps.resize(1);
  return heaps;
}

uint64_t Heaps::total(Kind kind) const {
  uint64_t bytes = 0;
  for (const uint32_t heap : for_tensors(kind)) bytes += memory_.memoryHeaps[heap].size;
  return bytes;
}

uint64_t Heaps::largest(Kind kind) const {
  const std::vector<uint32_t> heaps = for_tensors(kind);
  return heaps.empty() ? 0 : memory_.memoryHeaps[heaps.front()].size;
}

uint64_t Heaps::free(Kind kind) const {
  VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
  VkPhysicalDeviceMemoryBudgetPropertiesEXT use{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  chain(all, use);
  vk().GetPhysicalDeviceMemoryProperties2(physical_, &all);
  uint64_t bytes = 0;
  for (const uint32_t heap : for_tensors(kind))
    bytes += use.heapBudget[heap] - std::min(use.heapBudget[heap], use.heapUsage[heap]);
  return bytes;
}

}  // namespace metalops::gpu::vulkan
