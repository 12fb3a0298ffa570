#include "runtime/device.h"

#include <c10/util/Exception.h>
#include <pthread.h>

#include <atomic>
#include <mutex>

#include "runtime/settings.h"

namespace metalops {
namespace {

// Listing the devices is enough to start a driver, whose state a forked child cannot use.
bool forked = false;

struct Registry {
  Registry() {
    try {
      gpu::Adapters found = gpu::find_adapters(settings().backend);
      adapters = std::move(found.usable);
      refusals = std::move(found.refusals);
    } catch (const gpu::Error& error) {
      why_none = error.what();
    }
    std::ranges::for_each(adapters, settings().on_adapter);
    devices = std::vector<std::atomic<Device*>>(adapters.size());
    if (!adapters.empty()) pthread_atfork(nullptr, nullptr, [] { forked = true; });
  }

  std::vector<std::unique_ptr<gpu::Adapter>> adapters;
  std::vector<std::string> refusals;
  std::string why_none;
  std::vector<std::atomic<Device*>> devices;
  std::mutex opening;
};

// Never destroyed: tensors may be freed after static destructors have run.
Registry& registry() {
  static auto* instance = new Registry;
  return *instance;
}

c10::DeviceIndex resolve(c10::DeviceIndex index) {
  return index < 0 ? current_device_index() : index;
}

std::atomic<bool> any_open = false;

}  // namespace

Device::Device(const gpu::Adapter& adapter, c10::DeviceIndex index)
    : index(index),
      properties(adapter.properties),
      gpu(adapter.open()),
      stream(gpu, properties),
      allocator(gpu, properties, stream, gpu::Memory::Device),
      pinned(gpu, properties, stream),
      kernels(gpu, properties) {}

c10::DeviceIndex device_count() noexcept {
  return static_cast<c10::DeviceIndex>(registry().adapters.size());
}

const std::vector<std::string>& refusals() {
  return registry().refusals;
}

const gpu::Properties& properties(c10::DeviceIndex index) {
  index = resolve(index);
  TORCH_CHECK(device_count() > 0, "metalops is not available: ", registry().why_none);
  TORCH_CHECK(index < device_count(), "metalops: invalid device ordinal ", +index, "; there are ",
              +device_count(), " devices");
  return registry().adapters[index]->properties;
}

Device& device(c10::DeviceIndex index) {
  index = resolve(index);
  properties(index);
  Registry& all = registry();
  TORCH_CHECK(!forked, "Cannot re-initialize metalops in a forked subprocess. ",
              "To use it with multiprocessing, use the 'spawn' start method");
  if (Device* open = all.devices[index]) return *open;
  const std::lock_guard lock(all.opening);
  if (!all.devices[index]) all.devices[index] = new Device(*all.adapters[index], index);
  any_open = true;
  return *all.devices[index];
}

bool is_open(c10::DeviceIndex index) {
  return is_open_anywhere() && resolve(index) < device_count() && registry().devices[resolve(index)];
}

c10::SmallVector<Device*, 8> open_devices() {
  c10::SmallVector<Device*, 8> open;
  if (!is_open_anywhere()) return open;
  std::ranges::copy_if(registry().devices, std::back_inserter(open), [](Device* one) { return one; });
  return open;
}

bool is_open_anywhere() {
  return any_open && !forked;
}

c10::DeviceIndex& current_device_index() {
  thread_local c10::DeviceIndex index = 0;
  return index;
}

bool is_in_bad_fork() {
  return forked;
}

}  // namespace metalops
