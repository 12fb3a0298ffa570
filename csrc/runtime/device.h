// The process's devices, and which one is current on this thread.
#pragma once

#include <c10/core/Device.h>

#include "gpu/gpu.h"
#include "runtime/allocator.h"
#include "runtime/kernel_cache.h"
#include "runtime/stream.h"

namespace metalops {

// Owns all the state of one open GPU.
struct Device {
  Device(const gpu::Adapter& adapter, c10::DeviceIndex index);

  const c10::DeviceIndex index;
  const gpu::Properties& properties;
  const std::unique_ptr<gpu::Device> gpu;
  Stream stream;
  Allocator allocator;
  KernelCache kernels;
};

// Zero without a driver. Opens no device.
c10::DeviceIndex device_count() noexcept;

// Raises, with the cause, unless `index` names a device. Here and below, -1 is the current one.
const gpu::Properties& properties(c10::DeviceIndex index = -1);

// Opens the device on first use.
Device& device(c10::DeviceIndex index = -1);
bool is_open(c10::DeviceIndex index = -1);
bool is_open_anywhere();

c10::DeviceIndex& current_device_index();

// True in a child that was forked after a device was opened: the driver's threads did not come along.
bool is_in_bad_fork();

}  // namespace metalops
