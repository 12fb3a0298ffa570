#include "gpu/vulkan/api.h"

#include <dlfcn.h>

#include "gpu/gpu.h"

namespace metalops::gpu::vulkan {
namespace {

std::string describe(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return "out of device memory";
    case VK_ERROR_DEVICE_LOST:
      return "the device was lost";
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return "no compatible driver";
    default:
      return "VkResult " + std::to_string(result);
  }
}

Api load() {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader) throw_no_driver(dlerror());
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "torch-metalops",
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  Api api;
  if (const VkResult result = create(&info, nullptr, &api.instance)) throw_no_driver(describe(result));
#define METALOPS_LOAD(name) api.name = reinterpret_cast<PFN_vk##name>(find(api.instance, "vk" #name));
  METALOPS_VULKAN_FUNCTIONS(METALOPS_LOAD)
#undef METALOPS_LOAD
  return api;
}

}  // namespace

const Api& vk() {
  static const Api api = load();
  return api;
}

void check(VkResult result, const char* action) {
  if (result < 0) throw Error(std::string("metalops: Vulkan failed to ") + action + ": " + describe(result));
}

void throw_no_driver(const std::string& cause) {
  throw Error("no usable Vulkan 1.3 driver was found (" + cause +
              "). Install your GPU vendor's driver and the Vulkan loader. On Debian or Ubuntu, "
              "`sudo apt install libvulkan1 mesa-vulkan-drivers` brings the loader and drivers for AMD, "
              "Intel and the CPU.");
}

}  // namespace metalops::gpu::vulkan
