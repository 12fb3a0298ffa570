#include "gpu/vulkan/adapter.h"

#include <algorithm>
#include <thread>

namespace metalops::gpu::vulkan {
namespace {

Kind kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return Kind::Discrete;
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? Kind::Software : Kind::Integrated;
}

}  // namespace

VulkanAdapter::VulkanAdapter(VkPhysicalDevice physical) : physical_(physical) {
  offered_ = enumerate<VkExtensionProperties>(
      [](auto device, auto... rest) { vk().EnumerateDeviceExtensionProperties(device, nullptr, rest...); },
      physical);
  const auto families =
      enumerate<VkQueueFamilyProperties>(vk().GetPhysicalDeviceQueueFamilyProperties, physical);
  const auto computes =
      std::ranges::find_if(families, [](auto& family) { return family.queueFlags & VK_QUEUE_COMPUTE_BIT; });
  if (computes != families.end()) queue_family = computes - families.begin();
  VkPhysicalDeviceMemoryProperties2 heaps{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
  vk().GetPhysicalDeviceMemoryProperties2(physical, &heaps);
  memory = heaps.memoryProperties;
  read_properties();
  read_features();
  if (matrices_.cooperativeMatrix && features12_.vulkanMemoryModel) read_matrix_shapes();
}

bool VulkanAdapter::offers(std::string_view extension) const {
  return std::ranges::any_of(offered_, [&](auto& offer) { return extension == offer.extensionName; });
}

void VulkanAdapter::read_properties() {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceMaintenance4Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  chain(all, v11);
  chain(all, v12);
  chain(all, v13);
  if (offers(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) chain(all, nvidia);
  if (offers(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) chain(all, amd);
  vk().GetPhysicalDeviceProperties2(physical_, &all);

  const VkPhysicalDeviceLimits& limits = all.properties.limits;
  Properties& p = properties;
  p.name = all.properties.deviceName;
  p.driver = std::string(v12.driverName) + " " + v12.driverInfo;
  p.kind = kind_of(all.properties.deviceType);
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) p.total_memory = std::max(p.total_memory, heap.size);
  }
  // maxMemoryAllocationSize is only what is sure to work: beyond it, a driver grants or reports no memory.
  p.max_allocation = std::min(v13.maxBufferSize, p.total_memory);
  p.shared_memory = limits.maxComputeSharedMemorySize;
  p.max_argument_bytes = std::min(limits.maxPushConstantsSize, 256u);
  p.max_groups = limits.maxComputeWorkGroupCount[0];
  p.max_group_size = std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]);
  p.subgroup_size = v11.subgroupSize;
  p.compute_units = std::max(nvidia.shaderSMCount, amd.activeComputeUnitCount);
  if (!p.compute_units) p.compute_units = p.kind == Kind::Software ? std::thread::hardware_concurrency() : 32;
  p.ieee_division = p.kind == Kind::Software;
  if (v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) p.loop_limit = 65535;

  api_version_ = all.properties.apiVersion;
  subgroup_operations_ = v11.subgroupSupportedOperations;
  timestamp_period = limits.timestampPeriod;
  const auto independent = [](auto setting) { return setting == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL; };
  const bool denormals = independent(v12.denormBehaviorIndependence);
  float_controls = {
      .special_values = {!!v12.shaderSignedZeroInfNanPreserveFloat16,
                         !!v12.shaderSignedZeroInfNanPreserveFloat32,
                         !!v12.shaderSignedZeroInfNanPreserveFloat64},
      .subnormals = {denormals && v12.shaderDenormPreserveFloat16,
                     denormals && v12.shaderDenormPreserveFloat32,
                     denormals && v12.shaderDenormPreserveFloat64},
      .round_to_even = {!!v12.shaderRoundingModeRTEFloat16, !!v12.shaderRoundingModeRTEFloat32,
                        !!v12.shaderRoundingModeRTEFloat64},
  };
}

void VulkanAdapter::read_features() {
  const auto want = [&](const char* extension, auto& features) {
    if (!offers(extension)) return;
    extensions_.push_back(extension);
    chain(features_, features);
  };
  chain(features_, features11_);
  chain(features_, features12_);
  chain(features_, subgroups_);
  want(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, atomics_);
  want(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrices_);
  want(VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME, bfloat16_);
  // A driver on top of another API, such as MoltenVK, must be told that we know. What it leaves out is
  // graphics.
  constexpr const char* kPortabilitySubset = "VK_KHR_portability_subset";
  if (offers(kPortabilitySubset)) extensions_.push_back(kPortabilitySubset);
  vk().GetPhysicalDeviceFeatures2(physical_, &features_);

  // The chain is reused to open the device: drop what would only cost time.
  features_.features.robustBufferAccess = false;
  features12_.bufferDeviceAddressCaptureReplay = false;
  matrices_.cooperativeMatrixRobustBufferAccess = false;

  properties.float64 = features_.features.shaderFloat64;
  properties.atomic_float32 = atomics_.shaderBufferFloat32AtomicAdd;
  properties.atomic_int64 = features12_.shaderBufferInt64Atomics;
}

void VulkanAdapter::read_matrix_shapes() {
  const auto shapes =
      enumerate(vk().GetPhysicalDeviceCooperativeMatrixPropertiesKHR, physical_,
                VkCooperativeMatrixPropertiesKHR{VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  const auto multiplies = [&](VkComponentTypeKHR type) {
    return std::ranges::any_of(shapes, [&](auto& s) {
      return s.MSize == 16 && s.NSize == 16 && s.KSize == 16 && s.scope == VK_SCOPE_SUBGROUP_KHR &&
             s.AType == type && s.BType == type && s.CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
             s.ResultType == VK_COMPONENT_TYPE_FLOAT32_KHR;
    });
  };
  properties.matrix_float16 = multiplies(VK_COMPONENT_TYPE_FLOAT16_KHR);
  properties.matrix_bfloat16 =
      bfloat16_.shaderBFloat16CooperativeMatrix && multiplies(VK_COMPONENT_TYPE_BFLOAT16_KHR);
}

uint64_t VulkanAdapter::free_memory() const {
  if (!offers(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) return properties.total_memory;
  VkPhysicalDeviceMemoryProperties2 heaps{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
  VkPhysicalDeviceMemoryBudgetPropertiesEXT use{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  chain(heaps, use);
  vk().GetPhysicalDeviceMemoryProperties2(physical_, &heaps);
  const auto heap = std::ranges::find(memory.memoryHeaps, properties.total_memory, &VkMemoryHeap::size) -
                    memory.memoryHeaps;
  return use.heapBudget[heap] - std::min(use.heapBudget[heap], use.heapUsage[heap]);
}

const char* VulkanAdapter::missing() const {
  constexpr VkSubgroupFeatureFlags kSubgroupOperations =
      VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  const std::pair<bool, const char*> needs[] = {
      {api_version_ >= VK_API_VERSION_1_3, "Vulkan 1.3"},
      {queue_family != VK_QUEUE_FAMILY_IGNORED, "a compute queue"},
      {properties.max_group_size >= 256, "workgroups of 256"},
      {(subgroup_operations_ & kSubgroupOperations) == kSubgroupOperations, "subgroup operations"},
      {features_.features.shaderInt64, "shaderInt64"},
      {features_.features.shaderInt16, "shaderInt16"},
      {features11_.storageBuffer16BitAccess, "storageBuffer16BitAccess"},
      {features12_.storageBuffer8BitAccess, "storageBuffer8BitAccess"},
      {features12_.shaderInt8, "shaderInt8"},
      {features12_.shaderFloat16, "shaderFloat16"},
      {features12_.scalarBlockLayout, "scalarBlockLayout"},
  };
  for (const auto& [met, name] : needs) {
    if (!met) return name;
  }
  return nullptr;
}

Owned<VkDevice> VulkanAdapter::create_device() const {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features_,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions_.size()),
                                .ppEnabledExtensionNames = extensions_.data()};
  VkDevice device;
  check(vk().CreateDevice(physical_, &info, nullptr, &device), "open the device");
  return {device, [](VkDevice owned) { vk().DestroyDevice(owned, nullptr); }};
}

std::vector<std::unique_ptr<Adapter>> find_adapters() {
  std::vector<std::unique_ptr<Adapter>> adapters;
  std::string cause = "the loader lists no device";
  for (VkPhysicalDevice physical :
       enumerate<VkPhysicalDevice>(vk().EnumeratePhysicalDevices, vk().instance)) {
    auto adapter = std::make_unique<VulkanAdapter>(physical);
    if (const char* feature = adapter->missing()) {
      cause = adapter->properties.name + " lacks " + feature;
    } else {
      adapters.push_back(std::move(adapter));
    }
  }
  if (adapters.empty()) throw_no_driver(cause);
  return adapters;
}

}  // namespace metalops::gpu::vulkan
