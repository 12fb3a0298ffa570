// The Vulkan loader, opened at run time so that the package imports on a machine without one.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan_core.h>

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace metalops::gpu::vulkan {

// clang-format off
#define METALOPS_VULKAN_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) X(CmdBindPipeline) \
  X(CmdCopyBuffer) X(CmdDispatch) X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdResetQueryPool) \
  X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines) X(CreateDevice) \
  X(CreatePipelineCache) X(DestroyPipelineCache) X(GetPipelineCacheData) \
  X(CreatePipelineLayout) X(CreateQueryPool) X(CreateSemaphore) X(CreateShaderModule) X(DestroyBuffer) \
  X(DestroyCommandPool) X(DestroyDevice) X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroyQueryPool) \
  X(DestroySemaphore) X(DestroyShaderModule) X(DeviceWaitIdle) X(EndCommandBuffer) \
  X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferDeviceAddress) \
  X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetPhysicalDeviceCooperativeMatrixPropertiesKHR) \
  X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties2) X(GetPhysicalDeviceProperties2) \
  X(GetPhysicalDeviceQueueFamilyProperties) X(GetPipelineExecutableStatisticsKHR) X(GetQueryPoolResults) \
  X(GetSemaphoreCounterValue) X(MapMemory) X(QueueSubmit) X(ResetCommandPool) X(WaitSemaphores)
// clang-format on

struct Api {
  VkInstance instance = nullptr;
#define METALOPS_DECLARE(name) PFN_vk##name name = nullptr;
  METALOPS_VULKAN_FUNCTIONS(METALOPS_DECLARE)
#undef METALOPS_DECLARE
};

// Creates the process's instance on the first call.
const Api& vk();

void check(VkResult result, const char* action);

[[noreturn]] void throw_no_driver(const std::string& cause);

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

// Runs one of Vulkan's count-then-fill queries.
template <class T, class Query, class Parent>
std::vector<T> enumerate(Query query, Parent parent, T blank = {}) {
  uint32_t count = 0;
  query(parent, &count, nullptr);
  std::vector<T> items(count, blank);
  query(parent, &count, items.data());
  items.resize(count);
  return items;
}

// Puts `link` into the pNext chain of `head`.
template <class Head, class Link>
void chain(Head& head, Link& link) {
  link.pNext = const_cast<void*>(head.pNext);
  head.pNext = &link;
}

}  // namespace metalops::gpu::vulkan
