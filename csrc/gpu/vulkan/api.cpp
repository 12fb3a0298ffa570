#include "gpu/vulkan/api.h"

#include <dlfcn.h>

#include <algorithm>

#include "gpu/gpu.h"

namespace metalops::gpu::vulkan {
namespace {

#ifdef __APPLE__
// dlopen doesn't search Homebrew's folder or the Vulkan SDK's. MoltenVK also works without a loader.
constexpr const char* kLoaders[] = {
    "libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib",
    "libMoltenVK.dylib", "/opt/homebrew/lib/libMoltenVK.dylib", "/usr/local/lib/libMoltenVK.dylib"};
constexpr const char* kAdvice =
    "Install MoltenVK 1.3 or later, with `brew install molten-vk`, or use METALOPS_BACKEND=metal.";
#else
constexpr const char* kLoaders[] = {"libvulkan.so.1"};
constexpr const char* kAdvice =
    "Install your GPU vendor's driver and the Vulkan loader. On Debian or Ubuntu, "
    "`sudo apt install libvulkan1 mesa-vulkan-drivers` brings the loader and drivers for AMD, Intel and the "
    "CPU.";
#endif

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

void* open_loader() {
  std::string cause;
  for (const char* name : kLoaders) {
    if (void* loader = dlopen(name, RTLD_NOW | RTLD_LOCAL)) return loader;
    if (cause.empty()) cause = dlerror();
  }
  throw_no_driver(cause);
}

bool offers(PFN_vkGetInstanceProcAddr find, std::string_view extension) {
  const auto list = reinterpret_cast<PFN_vkEnumerateInstanceExtensionProperties>(
      find(nullptr, "vkEnumerateInstanceExtensionProperties"));
  return std::ranges::any_of(enumerate<VkExtensionProperties>(list, nullptr),
                             [&](auto& offer) { return extension == offer.extensionName; });
}

Api load() {
  const auto find =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(open_loader(), "vkGetInstanceProcAddr"));
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "torch-metalops",
                                      .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  // Otherwise the loader hides MoltenVK.
  const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  if (offers(find, portability)) {
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &portability;
  }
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
  throw Error("no usable Vulkan 1.3 driver was found (" + cause + "). " + kAdvice);
}

}  // namespace metalops::gpu::vulkan
