// macOS ends a command buffer that keeps the display waiting.
#pragma once

#include "gpu/metal/api.h"

namespace metalops::gpu::metal {

// Why a command buffer failed, and what to do if the watchdog ended it.
std::string explain_failure(NS::Error* error);

}  // namespace metalops::gpu::metal
