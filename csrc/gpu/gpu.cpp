#include "gpu/gpu.h"

#include <algorithm>

#include "gpu/vulkan/adapter.h"

namespace metalops::gpu {

std::vector<std::unique_ptr<Adapter>> find_adapters(std::string_view backend) {
  if (backend != "vulkan") {
    throw Error("this build has no " + std::string(backend) + " back end; set METALOPS_BACKEND=vulkan");
  }
  auto adapters = vulkan::find_adapters();
  const auto kind = [](const auto& adapter) { return adapter->properties.kind; };
  std::ranges::stable_sort(adapters, {}, kind);
  if (kind(adapters.front()) != Kind::Software) {
    std::erase_if(adapters, [&](const auto& adapter) { return kind(adapter) == Kind::Software; });
  }
  return adapters;
}

}  // namespace metalops::gpu
