// What Mesa's compilers say of a pipeline that has too few registers.
#pragma once

#include <algorithm>

#include "gpu/vulkan/api.h"

namespace metalops::gpu::vulkan {

// The pipeline must have been created with its statistics.
inline uint64_t count_spills(VkDevice device, VkPipeline pipeline) {
  // In RADV, ANV and NVK.
  constexpr std::string_view kNames[] = {"Spilled VGPRs", "Spills", "Spills to memory"};
  const VkPipelineExecutableInfoKHR first{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline,
                                          0};
  const auto statistics = enumerate(
      [&](auto parent, auto... rest) { vk().GetPipelineExecutableStatisticsKHR(parent, &first, rest...); },
      device, VkPipelineExecutableStatisticKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
  for (const VkPipelineExecutableStatisticKHR& statistic : statistics) {
    if (std::ranges::count(kNames, std::string_view(statistic.name))) return statistic.value.u64;
  }
  return 0;
}

}  // namespace metalops::gpu::vulkan
