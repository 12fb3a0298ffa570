#include "torch/pinned.h"

#include <ATen/core/CachingHostAllocator.h>

#include "runtime/device.h"

namespace metalops {
namespace {

void release(void* start) {
  for (Device* open : open_devices()) {
    if (open->pinned.free(start)) return;
  }
}

void add(c10::CachingAllocator::Stat& total, const c10::CachingAllocator::StatArray& stats) {
  const auto& all = stats[static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE)];
  total.current += all.current;
  total.peak += all.peak;
  total.allocated += all.allocated;
  total.freed += all.freed;
}

struct PinnedAllocator final : at::HostAllocator {
  c10::DataPtr allocate(size_t size) override {
    void* start = size ? device().pinned.allocate(size) : nullptr;
    return {start, start, release, c10::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return release; }

  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(to, from, size);
  }

  bool record_event(void* pointer, void*, c10::Stream stream) override {
    Device& owner = device(stream.device_index());
    if (!owner.pinned.locate(pointer)) return false;
    owner.pinned.hold_until(pointer, owner.stream.submit());
    return true;
  }

  void empty_cache() override {
    for (Device* open : open_devices()) open->pinned.empty_cache();
  }

  at::HostStats get_stats() override {
    at::HostStats total;
    for (Device* open : open_devices()) {
      const metalops::Allocator::Stats stats = open->pinned.allocator().stats();
      add(total.active_requests, stats.active);
      add(total.active_bytes, stats.active_bytes);
      add(total.allocations, stats.segment);
      add(total.allocated_bytes, stats.reserved_bytes);
      total.num_host_alloc += stats.num_device_alloc;
      total.num_host_free += stats.num_device_free;
    }
    return total;
  }

  void reset_accumulated_stats() override {
    for (Device* open : open_devices()) open->pinned.allocator().reset_accumulated_stats();
  }
  void reset_peak_stats() override {
    for (Device* open : open_devices()) open->pinned.allocator().reset_peak_stats();
  }
};

// Never destroyed: tensors may be freed after static destructors have run.
PinnedAllocator* instance() {
  static auto* allocator = new PinnedAllocator;
  return allocator;
}

REGISTER_HOST_ALLOCATOR(c10::kPrivateUse1, instance())

}  // namespace

c10::Allocator* pinned_allocator() {
  return instance();
}

bool is_pinned(const void* pointer) {
  return std::ranges::any_of(open_devices(),
                             [&](Device* open) { return open->pinned.locate(pointer).has_value(); });
}

}  // namespace metalops
