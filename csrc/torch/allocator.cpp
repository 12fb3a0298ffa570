#include "torch/allocator.h"

#include <c10/core/DeviceGuard.h>

#include "runtime/device.h"
#include "torch/accelerator.h"

namespace metalops {
namespace {

void report(const Allocator::Block& block, int64_t sign) {
  if (!c10::memoryProfilingEnabled()) return;
  const auto open = open_devices();
  const auto owner = std::ranges::find(open, block.owner, [](Device* one) { return &one->allocator; });
  const Allocator::Stats stats = block.owner->stats();
  c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(block.address), sign * block.size,
                                   stats.allocated_bytes[0].current, stats.reserved_bytes[0].current,
                                   {c10::kPrivateUse1, (*owner)->index});
}

void release(void* context) {
  // In a forked child, a thread that did not come along may hold the allocator's lock.
  if (!context || is_in_bad_fork()) return;
  auto* block = static_cast<Allocator::Block*>(context);
  const Allocator::Block freed = *block;
  block->owner->free(block);
  report(freed, -1);
}

c10::DataPtr allocate_from(std::optional<Allocator::Pool> pool, size_t size) {
  Device& owner = device();
  auto* block = size ? owner.allocator.allocate(size, pool) : nullptr;
  claim_accelerator();
  if (block) report(*block, 1);
  void* pointer = block ? reinterpret_cast<void*>(block->address) : nullptr;
  return {pointer, block, release, c10::Device(c10::kPrivateUse1, owner.index)};
}

Location locate(const void* data) {
  return device().allocator.locate(reinterpret_cast<gpu::Address>(data));
}

struct TorchAllocator final : c10::DeviceAllocator {
  c10::DataPtr allocate(size_t size) override { return allocate_from(std::nullopt, size); }

  void copy_data(void* to, const void* from, size_t size) const override {
    if (size) device().stream.copy(locate(to), locate(from), size);
  }

  bool initialized() override { return is_open_anywhere(); }

  void emptyCache(c10::MempoolId_t) override {
    for (Device* open : open_devices()) {
      open->allocator.empty_cache();
      open->pinned.empty_cache();
    }
  }

  std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex index) override {
    return {device(index).allocator.free_memory(), properties(index).total_memory};
  }

  // A device's streams share one queue, so memory is always reused in order.
  void recordStream(const c10::DataPtr&, c10::Stream) override {}

  metalops::Allocator::Stats getDeviceStats(c10::DeviceIndex index) override {
    return device(index).allocator.stats();
  }
  void resetAccumulatedStats(c10::DeviceIndex index) override {
    device(index).allocator.reset_accumulated_stats();
  }
  void resetPeakStats(c10::DeviceIndex index) override { device(index).allocator.reset_peak_stats(); }
};

[[maybe_unused]] const bool registered = (c10::SetAllocator(c10::kPrivateUse1, torch_allocator()), true);

}  // namespace

c10::Allocator* torch_allocator() {
  static auto* instance = new TorchAllocator;
  return instance;
}

void resize_storage(const c10::Storage& storage, size_t bytes) {
  TORCH_CHECK(storage.resizable(), "Trying to resize storage that is not resizable");
  const c10::DeviceGuard guard(storage.device());
  const size_t kept = std::min(bytes, storage.nbytes());
  // The values must outlive a capture that is never replayed, so they also move now, and not into its pool.
  const bool in_capture = kept && device().stream.capture();
  c10::DataPtr resized = allocate_from(in_capture ? std::optional<Allocator::Pool>(0) : std::nullopt, bytes);
  if (in_capture) device().stream.copy_uncaptured(locate(resized.get()), locate(storage.data()), kept);
  torch_allocator()->copy_data(resized.get(), storage.data(), kept);
  storage.set_data_ptr_noswap(std::move(resized));
  storage.set_nbytes(bytes);
}

}  // namespace metalops
