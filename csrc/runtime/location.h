// A place in a buffer.
#pragma once

#include "gpu/gpu.h"
#include "runtime/command.h"

namespace metalops {

struct Location {
  const gpu::Buffer& buffer;
  size_t offset;

  Location operator+(size_t bytes) const { return {buffer, offset + bytes}; }
  std::byte* host() const { return buffer.host + offset; }
  gpu::Address address() const { return buffer.address + offset; }
  Access access(size_t size, bool writes) const { return {address(), address() + size, writes}; }
};

}  // namespace metalops
