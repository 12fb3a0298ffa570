#include "torch/pinned.h"

#include "runtime/device.h"

namespace metalops {
namespace {

void release(void* start) {
  for (Device* open : open_devices()) {
    if (open->pinned.free(start)) return;
  }
}

struct PinnedAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t size) override {
    void* start = size ? device().pinned.allocate(size) : nullptr;
    return {start, start, release, c10::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return release; }

  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(to, from, size);
  }
};

}  // namespace

c10::Allocator* pinned_allocator() {
  static auto* instance = new PinnedAllocator;
  return instance;
}

bool is_pinned(const void* pointer) {
  return std::ranges::any_of(open_devices(),
                             [&](Device* open) { return open->pinned.locate(pointer).has_value(); });
}

}  // namespace metalops
