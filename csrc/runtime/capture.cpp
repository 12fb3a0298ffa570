#include "runtime/capture.h"

#include <c10/util/Exception.h>

#include <atomic>
#include <cstring>

namespace metalops {
namespace {

constexpr size_t kArgumentAlignment = 64;

}  // namespace

uint64_t this_thread_serial() {
  static std::atomic<uint64_t> threads = 0;
  thread_local const uint64_t serial = ++threads;
  return serial;
}

void Capture::dispatch(const Command& command) {
  order(command.accesses);
  const size_t offset = arguments_.size(), size = command.arguments.size();
  arguments_.resize((offset + size + kArgumentAlignment - 1) / kArgumentAlignment * kArgumentAlignment);
  std::memcpy(arguments_.data() + offset, command.arguments.data(), size);
  const bool in_memory = size > properties_.max_argument_bytes;
  needs_memory_ |= in_memory;
  steps_.push_back([=, this, pipeline = &command.pipeline, grid = command.grid] {
    if (!in_memory) return gpu_.dispatch(*pipeline, std::span(arguments_).subspan(offset, size), grid);
    const gpu::Address address = arguments_in_memory_->address + offset;
    gpu_.dispatch(*pipeline, std::as_bytes(std::span(&address, 1)), grid);
  });
  ++dispatches_;
}

void Capture::copy(Location to, Location from, size_t size) {
  const Access accesses[] = {to.access(size, true), from.access(size, false)};
  order(accesses);
  steps_.push_back([=, this] { gpu_.copy(to.buffer, to.offset, from.buffer, from.offset, size); });
}

void Capture::order(std::span<const Access> accesses) {
  touched_.insert(touched_.end(), accesses.begin(), accesses.end());
  if (hazards_.admit(accesses)) steps_.push_back([this] { gpu_.barrier(); });
}

const gpu::Recording& Capture::recording() {
  if (recording_) return *recording_;
  if (needs_memory_) {
    arguments_in_memory_ = gpu_.create_buffer(arguments_.size(), gpu::Memory::Arguments);
    TORCH_CHECK_WITH(OutOfMemoryError, arguments_in_memory_,
                     "metalops: out of memory for a graph's arguments");
    std::memcpy(arguments_in_memory_->host, arguments_.data(), arguments_.size());
  }
  recording_ = gpu_.record([this] {
    gpu_.barrier();
    for (const auto& step : steps_) step();
    gpu_.barrier();
  });
  return *recording_;
}

}  // namespace metalops
