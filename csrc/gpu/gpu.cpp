#include "gpu/gpu.h"

#include <algorithm>

#include "gpu/metal/backend.h"
#include "gpu/vulkan/backend.h"

namespace metalops::gpu {
namespace {

std::vector<std::unique_ptr<Adapter>> find_metal_adapters() {
#ifndef __APPLE__
  if (!metal::find_adapters) throw Error("Metal needs macOS; set METALOPS_BACKEND=vulkan");
#endif
  return metal::find_adapters();
}

}  // namespace

Adapters find_adapters(std::string_view backend) {
  Adapters found;
  for (auto& adapter : backend == "metal" ? find_metal_adapters() : vulkan::find_adapters()) {
    if (adapter->refusal.empty()) {
      found.usable.push_back(std::move(adapter));
    } else {
      found.refusals.push_back(adapter->refusal);
    }
  }
  const auto kind = [](const auto& adapter) { return adapter->properties.kind; };
  std::ranges::stable_sort(found.usable, {}, kind);
  if (kind(found.usable.front()) != Kind::Software) {
    std::erase_if(found.usable, [&](const auto& adapter) { return kind(adapter) == Kind::Software; });
  }
  return found;
}

}  // namespace metalops::gpu
