// Makes the Vulkan driver $REAL_DRIVER behave as MoltenVK does: it offers VK_KHR_portability_subset, which a
// program must then enable.
#include <dlfcn.h>
#include <vulkan_core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

namespace {

constexpr std::string_view kSubset = "VK_KHR_portability_subset";
PFN_vkEnumerateDeviceExtensionProperties real_list;
PFN_vkCreateDevice real_create;

template <class Function>
Function real(const char* name) {
  return reinterpret_cast<Function>(dlsym(dlopen(std::getenv("REAL_DRIVER"), RTLD_NOW), name));
}

VkResult list(VkPhysicalDevice device, const char* layer, uint32_t* count,
              VkExtensionProperties* extensions) {
  const VkResult result = real_list(device, layer, count, extensions);
  if (extensions) std::strcpy(extensions[*count].extensionName, kSubset.data());
  ++*count;
  return result;
}

VkResult create(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                const VkAllocationCallbacks* allocator, VkDevice* device) {
  std::vector names(info->ppEnabledExtensionNames,
                    info->ppEnabledExtensionNames + info->enabledExtensionCount);
  if (!std::erase(names, kSubset)) return VK_ERROR_INITIALIZATION_FAILED;
  VkDeviceCreateInfo rest = *info;
  rest.enabledExtensionCount = names.size();
  rest.ppEnabledExtensionNames = names.data();
  return real_create(physical, &rest, allocator, device);
}

template <class Function>
PFN_vkVoidFunction replace(PFN_vkVoidFunction found, Function& original, Function ours) {
  if (!found) return nullptr;
  original = reinterpret_cast<Function>(found);
  return reinterpret_cast<PFN_vkVoidFunction>(ours);
}

}  // namespace

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = std::min(*version, 5u);
  return real<decltype(&vk_icdNegotiateLoaderICDInterfaceVersion)>(__func__)(version);
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction found = real<PFN_vkGetInstanceProcAddr>(__func__)(instance, name);
  if (!std::strcmp(name, "vkEnumerateDeviceExtensionProperties")) return replace(found, real_list, list);
  return std::strcmp(name, "vkCreateDevice") ? found : replace(found, real_create, create);
}
