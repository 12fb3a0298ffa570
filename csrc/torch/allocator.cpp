#include "torch/allocator.h"

#include <c10/core/DeviceGuard.h>

#include "runtime/device.h"

namespace metalops {
namespace {

void release(void* context) {
  auto* block = static_cast<Allocator::Block*>(context);
  if (block) block->owner->free(block);
}

struct TorchAllocator final : c10::DeviceAllocator {
  c10::DataPtr allocate(size_t size) override {
    Device& owner = device();
    auto* block = size ? owner.allocator.allocate(size) : nullptr;
    void* pointer = block ? reinterpret_cast<void*>(block->address) : nullptr;
    return {pointer, block, release, c10::Device(c10::kPrivateUse1, owner.index)};
  }

  void copy_data(void* to, const void* from, size_t size) const override {
    Device& owner = device();
    if (size) owner.stream.copy(owner.allocator.locate(to), owner.allocator.locate(from), size);
  }

  bool initialized() override { return is_open(); }

  void emptyCache(c10::MempoolId_t) override {
    for (c10::DeviceIndex index = 0; index < device_count(); ++index) {
      if (is_open(index)) device(index).allocator.empty_cache();
    }
  }

  // A device has one stream, so memory is always reused in order.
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
  c10::DataPtr resized = torch_allocator()->allocate(bytes);
  torch_allocator()->copy_data(resized.get(), storage.data(), std::min(bytes, storage.nbytes()));
  storage.set_data_ptr_noswap(std::move(resized));
  storage.set_nbytes(bytes);
}

}  // namespace metalops
