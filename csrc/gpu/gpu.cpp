#include "gpu/gpu.h"

#include <algorithm>

#include "gpu/metal/backend.h"
#include "gpu/vulkan/adapter.h"

namespace metalops::gpu {
namespace {

std::vector<std::unique_ptr<Adapter>> find_metal_adapters() {
#ifndef __APPLE__
  if (!metal::find_adapters) throw Error("Metal needs macOS; set METALOPS_BACKEND=vulkan");
#endif
  return metal::find_adapters();
}

}  // namespace

std::vector<std::unique_ptr<Adapter>> find_adapters(std::string_view backend) {
  auto adapters = backend == "metal" ? find_metal_adapters() : vulkan::find_adapters();
  const auto kind = [](const auto& adapter) { return adapter->properties.kind; };
  std::ranges::stable_sort(adapters, {}, kind);
  if (kind(adapters.front()) != Kind::Software) {
    std::erase_if(adapters, [&](const auto& adapter) { return kind(adapter) == Kind::Software; });
  }
  return adapters;
}

}  // namespace metalops::gpu
