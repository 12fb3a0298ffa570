#include "gpu/gpu.h"

#include <algorithm>
#include <cstdlib>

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

// For the tests: takes away what Apple's GPUs lack.
void limit_to_metal(Properties& p) {
  p.float64 = p.atomic_int64 = p.matrix_float16 = p.matrix_bfloat16 = false;
  p.shared_memory = std::min(p.shared_memory, 32u << 10);
  p.max_group_size = std::min(p.max_group_size, 1024u);
}

}  // namespace

std::vector<std::unique_ptr<Adapter>> find_adapters(std::string_view backend) {
  auto adapters = backend == "metal" ? find_metal_adapters() : vulkan::find_adapters();
  const auto kind = [](const auto& adapter) { return adapter->properties.kind; };
  std::ranges::stable_sort(adapters, {}, kind);
  if (kind(adapters.front()) != Kind::Software) {
    std::erase_if(adapters, [&](const auto& adapter) { return kind(adapter) == Kind::Software; });
  }
  if (std::getenv("_METALOPS_LIMIT_TO_METAL")) {
    for (const auto& adapter : adapters) limit_to_metal(adapter->properties);
  }
  return adapters;
}

}  // namespace metalops::gpu
