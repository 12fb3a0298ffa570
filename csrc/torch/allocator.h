// PyTorch's view of device memory. A tensor's data pointer is its address on the GPU.
#pragma once

#include <c10/core/Allocator.h>
#include <c10/core/Storage.h>

namespace metalops {

// Allocates on the current device.
c10::Allocator* torch_allocator();

// Keeps the bytes that fit.
void resize_storage(const c10::Storage& storage, size_t bytes);

}  // namespace metalops
