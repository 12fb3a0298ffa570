// A device that seems to take a set time for each group, and notes how long that makes each submission.
#pragma once

#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "testing/forwarding.h"

namespace metalops::gpu {

class SlowDevice final : public ForwardingDevice {
 public:
  static inline double seconds_per_group = 0;
  static inline bool runs_kernels = true;
  static inline std::vector<double> submission_seconds;

  using ForwardingDevice::ForwardingDevice;

  void dispatch(const Pipeline& pipeline, std::span<const std::byte> arguments, Grid grid) override {
    pending_ += seconds_per_group * grid.x * grid.y;
    runs_kernels ? ForwardingDevice::dispatch(pipeline, arguments, grid) : barrier();
  }

  std::unique_ptr<Recording> record(std::function<void()> issue) override {
    const double before = std::exchange(pending_, 0);
    auto recording = ForwardingDevice::record(issue);
    recorded_[recording.get()] = std::exchange(pending_, before);
    return recording;
  }

  SubmissionId submit(const Recording* recording) override {
    const SubmissionId submission = ForwardingDevice::submit(recording);
    const std::chrono::duration<double> time(std::exchange(pending_, 0) + recorded_[recording]);
    submission_seconds.push_back(time.count());
    const std::lock_guard lock(mutex_);
    ends_.push_back(std::max(ends_.back(), Clock::now()) + std::chrono::ceil<Clock::duration>(time));
    return submission;
  }

  SubmissionId completed() override {
    const std::lock_guard lock(mutex_);
    const SubmissionId due = std::ranges::upper_bound(ends_, Clock::now()) - ends_.begin() - 1;
    return std::min(due, ForwardingDevice::completed());
  }

  bool wait(SubmissionId submission, std::chrono::nanoseconds timeout) override {
    std::unique_lock lock(mutex_);
    const Clock::time_point end = ends_.at(submission);
    lock.unlock();
    std::this_thread::sleep_until(std::min(end, Clock::now() + timeout));
    return Clock::now() >= end && ForwardingDevice::wait(submission, timeout);
  }

 private:
  using Clock = std::chrono::steady_clock;

  double pending_ = 0;
  std::map<const Recording*, double> recorded_;
  std::mutex mutex_;
  std::vector<Clock::time_point> ends_{Clock::now()};  // by submission
};

}  // namespace metalops::gpu
