// How much work a submission may hold, from the speed that the device has shown so far. A long one freezes
// the screen, and after two seconds the system's watchdog resets the GPU.
#pragma once

#include <deque>

#include "runtime/command.h"

namespace metalops {

class Pace {
 public:
  explicit Pace(const gpu::Properties& properties);

  // The most that a submission may cost.
  double budget() const;
  bool fills(Cost cost) const { return cost.most > budget() / 2; }
  // How many of the `left` equal parts of a command go into its next piece, which has at least `fewest`.
  size_t piece(size_t left, Cost of_part, size_t fewest) const;

  void note_submitted(gpu::SubmissionId submission, Cost cost, gpu::SubmissionId completed);
  // The host knows when it completed only if it has `just` been blocked until then.
  void note_completed(gpu::SubmissionId submission, bool just);
  // What the host must wait for, so that not many full submissions are cut to an outdated budget. Or 0.
  gpu::SubmissionId overdue() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Submitted {
    gpu::SubmissionId id;
    Cost cost;
    bool is_full;
  };

  void retire(gpu::SubmissionId completed);
  // Ends the stretch. Unless `is_timed`, the device may have been idle for a part of it.
  void learn(bool is_timed);

  const double max_speed_;
  double speed_;  // cost in a second
  std::deque<Submitted> in_flight_;
  size_t full_in_flight_ = 0;

  // What has completed since the device was last known to start a submission.
  struct Stretch {
    Clock::time_point start = Clock::now();
    Cost cost = {};
    size_t submissions = 0;
  } stretch_;
};

}  // namespace metalops
