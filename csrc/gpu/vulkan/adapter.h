// Physical devices: what each can do, and opening one with those features on.
#pragma once

#include "gpu/gpu.h"
#include "gpu/vulkan/api.h"
#include "gpu/vulkan/heaps.h"
#include "gpu/vulkan/spirv.h"

namespace metalops::gpu::vulkan {

class VulkanAdapter final : public Adapter {
 public:
  explicit VulkanAdapter(VkPhysicalDevice physical);
  VulkanAdapter(const VulkanAdapter&) = delete;  // the feature chain points into this object

  std::unique_ptr<Device> open() const override;
  Owned<VkDevice> create_device() const;
  uint64_t free_memory() const;

  const Heaps heaps;
  VkDriverId driver{};
  std::array<uint8_t, VK_UUID_SIZE> uuid{};
  uint32_t queue_family = VK_QUEUE_FAMILY_IGNORED;
  float timestamp_period = 0;
  FloatControls float_controls;
  bool takes_subgroup_size = false;

 private:
  bool offers(std::string_view extension) const;
  void read_features();
  void read_properties();
  bool gains_from_matrices() const;
  void read_matrix_shapes();
  // The first thing that our kernels need and this device lacks, or null.
  const char* missing() const;

  VkPhysicalDevice physical_;
  uint32_t api_version_ = 0;
  bool is_intel_ = false;
  VkSubgroupFeatureFlags subgroup_operations_ = 0;
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  VkPhysicalDeviceFeatures2 features_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features features11_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features features12_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroups_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dots_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bfloat16_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
};

}  // namespace metalops::gpu::vulkan
