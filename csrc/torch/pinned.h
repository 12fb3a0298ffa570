// PyTorch's view of pinned memory.
#pragma once

#include <c10/core/Allocator.h>

namespace metalops {

// Pins for the current device. Others copy such memory as they would any.
c10::Allocator* pinned_allocator();

bool is_pinned(const void* pointer);

}  // namespace metalops
