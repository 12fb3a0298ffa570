// One thread's commands, kept with their barriers and arguments so that they can run many times.
#pragma once

#include "runtime/stream.h"

namespace metalops {

// Unlike a thread's id, it never passes to a later thread.
uint64_t this_thread_serial();

class Capture {
 public:
  Capture(gpu::Device& gpu, const gpu::Properties& properties) : gpu_(gpu), properties_(properties) {}
  Capture(const Capture&) = delete;

  bool is_on_this_thread() const { return thread_ == this_thread_serial(); }
  std::span<const Access> touched() const { return touched_; }
  size_t dispatches() const { return dispatches_; }

  // Only the stream calls these, since it guards the GPU's queue.
  void dispatch(const Command& command);
  void copy(Location to, Location from, size_t size);
  // Made on the first call. It has a barrier at each end.
  const gpu::Recording& recording();

 private:
  void order(std::span<const Access> accesses);

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  const uint64_t thread_ = this_thread_serial();
  Hazards hazards_;
  std::vector<Access> touched_;
  size_t dispatches_ = 0;
  std::vector<std::function<void()>> steps_;

  std::vector<std::byte> arguments_;
  std::unique_ptr<gpu::Buffer> arguments_in_memory_;  // a copy, if any block is past the device's limit
  bool needs_memory_ = false;
  std::unique_ptr<gpu::Recording> recording_;
};

}  // namespace metalops
