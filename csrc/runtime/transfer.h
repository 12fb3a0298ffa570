// Copies between the host and the current device.
#pragma once

#include <cstddef>

#include "gpu/properties.h"

namespace metalops {

// Returns once `from` may be changed or freed, even if it is pinned.
void upload(gpu::Address to, const void* from, size_t size);

// With `non_blocking` and a pinned `to`, returns at once: the bytes are there after the next synchronisation.
void download(void* to, gpu::Address from, size_t size, bool non_blocking);

// Waits for any copy that is still on its way to this host memory.
void synchronize_downloads(const void* host);

}  // namespace metalops
