// The Metal back end, for code that doesn't include Metal.
#pragma once

#include "gpu/gpu.h"

namespace metalops::gpu::metal {

// Never empty: throws instead. Only a macOS build defines it, so elsewhere its address is null, unless a test
// has preloaded the back end.
#ifndef __APPLE__
[[gnu::weak, gnu::visibility("default")]]
#endif
std::vector<std::unique_ptr<Adapter>> find_adapters();

}  // namespace metalops::gpu::metal
