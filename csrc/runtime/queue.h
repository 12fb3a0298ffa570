// Gathers a device's commands into submissions, and places a barrier wherever there is a hazard.
#pragma once

#include <atomic>

#include "gpu/gpu.h"
#include "runtime/hazards.h"
#include "runtime/pace.h"

namespace metalops {

// The stream's lock guards all but `completed` and `wait`.
class Queue {
 public:
  struct Counters {
    std::atomic<uint64_t> dispatches, barriers, submissions;
  };

  Queue(gpu::Device& gpu, const gpu::Properties& properties)
      : pace(properties), gpu_(gpu), notes_touches_(properties.kind != gpu::Kind::Discrete) {}

  // Submits the commands so far if this much more would overfill their submission.
  void make_room(Cost cost);
  // A dispatch or a copy is recorded between these two calls.
  void begin_command(std::span<const Access> accesses) {
    if (!hazards_.admit(accesses)) return;
    gpu_.barrier();
    ++counters.barriers;
  }
  void end_command(std::span<const Access> accesses, Cost cost);
  // Comes after all earlier commands, and before all later ones.
  void write_timestamp(uint32_t slot);

  // Submits the commands so far, and then `recording`. The submission completes after all earlier work.
  gpu::SubmissionId submit(const gpu::Recording* recording = nullptr, Cost of_recording = {});
  // Waits until another submission may be made.
  void limit_in_flight() { limit_in_flight(submitted_ - completed()); }

  // The submission that a command recorded now will be part of.
  gpu::SubmissionId next() const { return submitted_ + 1; }
  gpu::SubmissionId completed() { return gpu_.completed(); }
  bool is_idle() { return pending_commands_ == 0 && completed() >= submitted_; }
  // False only if no unfinished command touches these bytes.
  bool may_touch(const Access& bytes);
  // Calls `meanwhile` every so often.
  void wait(gpu::SubmissionId submission, void (*meanwhile)() = [] {});

  Counters counters{};
  Pace pace;

 private:
  struct Touched {
    gpu::Address begin, end;
    gpu::SubmissionId submission;
  };

  void limit_in_flight(uint64_t in_flight);
  gpu::SubmissionId submit(gpu::SubmissionId completed, const gpu::Recording* recording);

  gpu::Device& gpu_;
  const bool notes_touches_;  // a discrete GPU's memory isn't mapped, so nobody asks
  Hazards hazards_;
  std::deque<Touched> touched_;  // since the last submission that is known to have completed
  gpu::SubmissionId submitted_ = 0;
  size_t pending_commands_ = 0, pending_bytes_ = 0;
  Cost pending_cost_;
  std::chrono::steady_clock::time_point backoff_until_;
};

}  // namespace metalops
