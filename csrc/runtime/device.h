// All the state of one open GPU.
#pragma once

#include "gpu/watched.h"
#include "runtime/allocator.h"
#include "runtime/kernel_cache.h"
#include "runtime/pinned.h"
#include "runtime/registry.h"
#include "runtime/stream.h"

namespace metalops {

struct Device {
  Device(const gpu::Adapter& adapter, c10::DeviceIndex index);

  const c10::DeviceIndex index;
  const gpu::Properties& properties;
  gpu::Watched gpu;
  Stream stream;
  Allocator allocator;
  PinnedMemory pinned;
  KernelCache kernels;
};

// None in a forked child.
c10::SmallVector<Device*, 8> open_devices();

}  // namespace metalops
