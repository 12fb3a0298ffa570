// What PyTorch asks of any accelerator.
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>

#include "runtime/registry.h"
#include "torch/allocator.h"
#include "torch/generator.h"
#include "torch/pinned.h"

namespace metalops {
namespace {

struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return device_count() > 0; }
  bool hasPrimaryContext(c10::DeviceIndex index) const override { return is_open(index); }
  c10::DeviceIndex deviceCount() const override { return device_count(); }
  c10::DeviceIndex getCurrentDevice() const override { return current_device_index(); }

  const at::Generator& getDefaultGenerator(c10::DeviceIndex index) const override {
    return default_generator(index);
  }
  at::Generator getNewGenerator(c10::DeviceIndex index) const override { return new_generator(index); }

  // PyTorch asks us even in a CUDA program, until that has started CUDA.
  c10::Allocator* getPinnedMemoryAllocator() const override {
    const auto& cuda = at::detail::getCUDAHooks();
    return !isAvailable() && cuda.hasCUDA() ? cuda.getPinnedMemoryAllocator() : pinned_allocator();
  }
  // Where there is CUDA, a factory with `pin_memory=True` takes CUDA's pinned memory without asking us.
  bool isPinnedPtr(const void* pointer) const override {
    const auto& cuda = at::detail::getCUDAHooks();
    return is_pinned(pointer) || (cuda.hasCUDA() && cuda.hasPrimaryContext(0) && cuda.isPinnedPtr(pointer));
  }

  void resizePrivateUse1Bytes(const c10::Storage& storage, size_t bytes) const override {
    resize_storage(storage, bytes);
  }
};

[[maybe_unused]] const bool registered = (at::RegisterPrivateUse1HooksInterface(new Hooks), true);

}  // namespace
}  // namespace metalops
