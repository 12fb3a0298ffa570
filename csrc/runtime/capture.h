// One thread's commands, kept with their barriers and arguments so that they can run many times.
#pragma once

#include <deque>
#include <variant>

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
  size_t commands() const { return steps_.size(); }
  size_t dispatches() const { return dispatches_; }
  Cost cost() const { return cost_; }

  // Only the stream calls these, since it guards the GPU's queue.
  void dispatch(const Dispatch& command);
  void copy(Location to, Location from, size_t size);
  // Made on the first call. It has a barrier at each end.
  const gpu::Recording& recording();
  // Gives the stream each command anew.
  void issue(Stream& stream);

 private:
  // A range of `arguments_` or of `touched_`.
  struct Range {
    size_t offset, size;
  };
  struct KeptDispatch {
    const Kernel& kernel;
    Range arguments, accesses;
    uint32_t groups;
    gpu::Grid grid;
    Cost cost;
  };
  struct KeptCopy {
    Location to, from;
    size_t size;
  };
  struct Step {
    size_t level;  // a recording has a barrier between levels
    std::variant<KeptDispatch, KeptCopy> command;
  };

  // Returns the command's level: the one after the last that it conflicts with.
  size_t admit(std::span<const Access> accesses, Cost cost);
  void record(const KeptDispatch& kept);

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  const uint64_t thread_ = this_thread_serial();
  size_t levels_ = 0;
  std::deque<Hazards> last_levels_;
  std::vector<Access> touched_;
  size_t dispatches_ = 0;
  Cost cost_;
  std::vector<Step> steps_;

  std::vector<std::byte> arguments_;
  std::unique_ptr<gpu::Buffer> arguments_in_memory_;  // a copy, if any block is past the device's limit
  bool needs_memory_ = false;
  std::unique_ptr<gpu::Recording> recording_;
};

}  // namespace metalops
