#include "gpu/vulkan/adapter.h"

#include <algorithm>
#include <thread>

namespace metalops::gpu::vulkan {
namespace {

constexpr uint32_t kIntel = 0x8086;
// The most that a kernel of ours declares.
constexpr uint32_t kMinSharedMemory = 32 << 10;

Kind kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return Kind::Discrete;
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? Kind::Software : Kind::Integrated;
}

// Work on a queue that doesn't draw holds up no desktop, and its timeout resets no compositor.
uint32_t choose_queue_family(VkPhysicalDevice physical) {
  const auto families =
      enumerate<VkQueueFamilyProperties>(vk().GetPhysicalDeviceQueueFamilyProperties, physical);
  const auto best = std::ranges::max_element(families, {}, [](const VkQueueFamilyProperties& family) {
    return std::array<bool, 3>{!!(family.queueFlags & VK_QUEUE_COMPUTE_BIT), family.timestampValidBits > 0,
                               !(family.queueFlags & VK_QUEUE_GRAPHICS_BIT)};
  });
  const bool computes = best != families.end() && best->queueFlags & VK_QUEUE_COMPUTE_BIT;
  return computes ? best - families.begin() : VK_QUEUE_FAMILY_IGNORED;
}

FloatControls float_controls_of(const VkPhysicalDeviceVulkan12Properties& v12) {
  const auto ties = [](VkShaderFloatControlsIndependence independence) -> std::array<bool, 3> {
    return {independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
            independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
            independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL};
  };
  return {
      .special_values = {{!!v12.shaderSignedZeroInfNanPreserveFloat16,
                          !!v12.shaderSignedZeroInfNanPreserveFloat32,
                          !!v12.shaderSignedZeroInfNanPreserveFloat64}},
      .subnormals = {{!!v12.shaderDenormPreserveFloat16, !!v12.shaderDenormPreserveFloat32,
                      !!v12.shaderDenormPreserveFloat64},
                     ties(v12.denormBehaviorIndependence)},
      .round_to_even = {{!!v12.shaderRoundingModeRTEFloat16, !!v12.shaderRoundingModeRTEFloat32,
                         !!v12.shaderRoundingModeRTEFloat64},
                        ties(v12.roundingModeIndependence)},
  };
}

// Where the driver doesn't tell: an Arc A770 has 32 units, and most integrated GPUs from 4 to 16.
uint32_t guess_compute_units(Kind kind) {
  return kind == Kind::Software ? std::thread::hardware_concurrency() : kind == Kind::Integrated ? 8 : 32;
}

}  // namespace

VulkanAdapter::VulkanAdapter(VkPhysicalDevice physical)
    : heaps(physical), queue_family(choose_queue_family(physical)), physical_(physical) {
  offered_ = enumerate<VkExtensionProperties>(
      [](auto device, auto... rest) { vk().EnumerateDeviceExtensionProperties(device, nullptr, rest...); },
      physical);
  read_properties();
  read_features();
  if (matrices_.cooperativeMatrix && features12_.vulkanMemoryModel && gains_from_matrices())
    read_matrix_shapes();
  if (const char* need = missing()) refusal = properties.name + " lacks " + need;
}

bool VulkanAdapter::offers(std::string_view extension) const {
  return std::ranges::any_of(offered_, [&](auto& offer) { return extension == offer.extensionName; });
}

void VulkanAdapter::read_properties() {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceMaintenance4Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  VkPhysicalDeviceShaderIntegerDotProductProperties dots{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES};
  chain(all, dots);
  chain(all, v11);
  chain(all, v12);
  chain(all, v13);
  chain(all, sizes);
  if (offers(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) chain(all, nvidia);
  if (offers(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) chain(all, amd);
  vk().GetPhysicalDeviceProperties2(physical_, &all);

  const VkPhysicalDeviceLimits& limits = all.properties.limits;
  Properties& p = properties;
  p.name = all.properties.deviceName;
  p.driver = std::string(v12.driverName) + " " + v12.driverInfo;
  p.kind = kind_of(all.properties.deviceType);
  p.total_memory = heaps.total(p.kind);
  // maxMemoryAllocationSize is only what is sure to work: beyond it, a driver grants or reports no memory.
  p.max_allocation = std::min(v13.maxBufferSize, heaps.largest(p.kind));
  p.shared_memory = limits.maxComputeSharedMemorySize;
  p.max_argument_bytes = std::min(limits.maxPushConstantsSize, 256u);
  p.max_groups = limits.maxComputeWorkGroupCount[0];
  p.max_group_size = std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]);
  p.subgroup_size = v11.subgroupSize;
  is_intel_ = all.properties.vendorID == kIntel;
  takes_subgroup_size = sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT &&
                        sizes.minSubgroupSize < sizes.maxSubgroupSize;
  // Intel's lanes share one fixed set of registers, which the narrowest subgroup divides least. AMD's default
  // of 64 stays: at 32, attention spills more.
  if (is_intel_ && takes_subgroup_size) p.subgroup_size = sizes.minSubgroupSize;
  if (is_intel_) p.registers = 128;
  if (takes_subgroup_size) {
    p.max_subgroups = sizes.maxComputeWorkgroupSubgroups;
    p.max_group_size =
        std::min<uint64_t>(p.max_group_size, uint64_t{p.max_subgroups} * sizes.maxSubgroupSize);
  }
  p.compute_units = std::max(nvidia.shaderSMCount, amd.activeComputeUnitCount);
  if (!p.compute_units) p.compute_units = guess_compute_units(p.kind);
  p.integer_dot = dots.integerDotProduct4x8BitPackedSignedAccelerated;
  p.ieee_division = p.kind == Kind::Software;
  if (v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) p.loop_limit = 65535;

  api_version_ = all.properties.apiVersion;
  subgroup_operations_ = v11.subgroupSupportedOperations;
  timestamp_period = limits.timestampPeriod;
  float_controls = float_controls_of(v12);
  driver = v12.driverID;
  std::ranges::copy(v11.deviceUUID, uuid.begin());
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
  chain(features_, dots_);
  want(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, atomics_);
  want(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrices_);
  want(VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME, bfloat16_);
  // Each driver names its statistics as it likes, and asking for them may turn off its cache.
  if (driver == VK_DRIVER_ID_MESA_RADV || driver == VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA ||
      driver == VK_DRIVER_ID_MESA_NVK) {
    want(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, statistics_);
  }
  // A driver on top of another API, such as MoltenVK, must be told that we know. What it leaves out is
  // graphics.
  constexpr const char* kPortabilitySubset = "VK_KHR_portability_subset";
  if (offers(kPortabilitySubset)) extensions_.push_back(kPortabilitySubset);
  vk().GetPhysicalDeviceFeatures2(physical_, &features_);

  // The chain is reused to open the device: drop what would only cost time.
  features_.features.robustBufferAccess = false;
  features12_.bufferDeviceAddressCaptureReplay = false;
  matrices_.cooperativeMatrixRobustBufferAccess = false;

  properties.reports_spills = statistics_.pipelineExecutableInfo;
  properties.float16 = features12_.shaderFloat16;
  properties.float64 = features_.features.shaderFloat64;
  properties.atomic_float32 = atomics_.shaderBufferFloat32AtomicAdd;
  properties.atomic_int64 = features12_.shaderBufferInt64Atomics;
}

bool VulkanAdapter::gains_from_matrices() const {
  // Before Xe2, whose subgroups start at 16, Intel's are emulated, or reported to be no gain.
  if (is_intel_) return properties.subgroup_size >= 16;
  // Mesa's software driver lists them at any subgroup size, but crashes unless that is 8.
  return properties.kind != Kind::Software &&
         (driver != VK_DRIVER_ID_MESA_LLVMPIPE || properties.subgroup_size == 8);
}

void VulkanAdapter::read_matrix_shapes() {
  auto shapes =
      enumerate(vk().GetPhysicalDeviceCooperativeMatrixPropertiesKHR, physical_,
                VkCooperativeMatrixPropertiesKHR{VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  for (const auto& s : shapes) {
    const bool takes_int8 = s.AType == VK_COMPONENT_TYPE_SINT8_KHR && s.BType == s.AType &&
                            s.CType == VK_COMPONENT_TYPE_SINT32_KHR && s.ResultType == s.CType;
    if (takes_int8 && s.scope == VK_SCOPE_SUBGROUP_KHR && !s.saturatingAccumulation && s.MSize == 16 &&
        s.NSize == 16 && s.KSize % 16 == 0)
      properties.matrix_int8 = {s.MSize, s.NSize, s.KSize};
  }
  // A fragment's rows and columns must be whole packs.
  std::erase_if(shapes, [](const auto& s) {
    return s.scope != VK_SCOPE_SUBGROUP_KHR || s.AType != s.BType ||
           s.CType != VK_COMPONENT_TYPE_FLOAT32_KHR || s.ResultType != s.CType ||
           (s.MSize | s.NSize | s.KSize) % 8;
  });
  // The tilings were made for 16 x 16 x 16.
  std::ranges::stable_sort(shapes, {}, [](const auto& s) {
    return std::abs(int(s.MSize) - 16) + std::abs(int(s.NSize) - 16) + std::abs(int(s.KSize) - 16);
  });
  const auto half =
      std::ranges::find(shapes, VK_COMPONENT_TYPE_FLOAT16_KHR, &VkCooperativeMatrixPropertiesKHR::AType);
  if (half == shapes.end() || !properties.float16) return;
  properties.matrix_shape = {half->MSize, half->NSize, half->KSize};
  properties.matrix_float16 = true;
  properties.matrix_bfloat16 =
      bfloat16_.shaderBFloat16CooperativeMatrix && std::ranges::any_of(shapes, [&](const auto& s) {
        return s.AType == VK_COMPONENT_TYPE_BFLOAT16_KHR && s.MSize == half->MSize &&
               s.NSize == half->NSize && s.KSize == half->KSize;
      });
}

uint64_t VulkanAdapter::free_memory() const {
  return offers(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME) ? heaps.free(properties.kind) : properties.total_memory;
}

const char* VulkanAdapter::missing() const {
  constexpr VkSubgroupFeatureFlags kSubgroupOperations =
      VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  const std::pair<bool, const char*> needs[] = {
      {api_version_ >= VK_API_VERSION_1_3, "Vulkan 1.3"},
      {queue_family != VK_QUEUE_FAMILY_IGNORED, "a compute queue"},
      {properties.max_group_size >= 256, "workgroups of 256"},
      {properties.shared_memory >= kMinSharedMemory, "32 KiB of shared memory"},
      {(subgroup_operations_ & kSubgroupOperations) == kSubgroupOperations, "subgroup operations"},
      {features_.features.shaderInt64, "shaderInt64"},
      {features_.features.shaderInt16, "shaderInt16"},
      {features11_.storageBuffer16BitAccess, "storageBuffer16BitAccess"},
      {features12_.storageBuffer8BitAccess, "storageBuffer8BitAccess"},
      {features12_.shaderInt8, "shaderInt8"},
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

}  // namespace metalops::gpu::vulkan
