#include "gpu/vulkan/backend.h"

#include "gpu/vulkan/adapter.h"

namespace metalops::gpu::vulkan {
namespace {

// Software drivers have no hardware to name, and MoltenVK gives the halves of a dual GPU one name.
bool is_same_gpu(const VulkanAdapter& a, const VulkanAdapter& b) {
  return a.properties.kind != Kind::Software && a.driver != VK_DRIVER_ID_MOLTENVK && a.uuid == b.uuid;
}

// RADV is the AMD driver whose compiler our kernels are checked with.
std::pair<bool, bool> merit(const VulkanAdapter& adapter) {
  return {adapter.refusal.empty(), adapter.driver == VK_DRIVER_ID_MESA_RADV};
}

}  // namespace

std::vector<std::unique_ptr<Adapter>> find_adapters() {
  std::vector<std::unique_ptr<VulkanAdapter>> adapters;
  for (VkPhysicalDevice physical :
       enumerate<VkPhysicalDevice>(vk().EnumeratePhysicalDevices, vk().instance)) {
    auto adapter = std::make_unique<VulkanAdapter>(physical);
    const auto same =
        std::ranges::find_if(adapters, [&](auto& other) { return is_same_gpu(*adapter, *other); });
    if (same == adapters.end()) {
      adapters.push_back(std::move(adapter));
    } else if (merit(*adapter) > merit(**same)) {
      *same = std::move(adapter);
    }
  }
  if (std::ranges::none_of(adapters, [](auto& adapter) { return adapter->refusal.empty(); })) {
    std::string causes;
    for (const auto& adapter : adapters) causes += (causes.empty() ? "" : "; ") + adapter->refusal;
    throw_no_driver(adapters.empty() ? "the loader lists no device" : causes);
  }
  return {std::make_move_iterator(adapters.begin()), std::make_move_iterator(adapters.end())};
}

}  // namespace metalops::gpu::vulkan
