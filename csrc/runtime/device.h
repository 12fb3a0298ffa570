// All the state of one open GPU.
#pragma once

#include "gpu/gpu.h"
#include "runtime/allocator.h"
#include "runtime/kernel_cache.h"
#include "runtime/registry.h"
#include "runtime/stream.h"

namespace metalops {

struct Device {
  Device(const gpu::Adapter& adapter, c10::DeviceIndex index);

  const c10::DeviceIndex index;
  const gpu::Properties& properties;
  const std::unique_ptr<gpu::Device> gpu;
  Stream stream;
  Allocator allocator;
  KernelCache kernels;
};

}  // namespace metalops
