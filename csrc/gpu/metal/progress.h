// Which submissions have completed. Metal reports each command buffer from a thread of its own.
#pragma once

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "gpu/gpu.h"

namespace metalops::gpu::metal {

class Progress {
 public:
  // A command buffer either ends a submission, or ends at a timestamp inside one.
  struct Batch {
    std::optional<SubmissionId> submission;
    std::optional<uint32_t> timestamp;
    bool finished = false;
  };

  // In the order of committing. The result lives until it has been passed to `finish`.
  Batch* start(Batch batch) {
    const std::lock_guard lock(mutex_);
    return &running_.emplace_back(batch);
  }

  // In any order.
  void finish(Batch* batch, double seconds, std::optional<std::string> failure) {
    const std::lock_guard lock(mutex_);
    batch->finished = true;
    if (batch->timestamp) nanoseconds_[*batch->timestamp] = seconds * 1e9;
    if (!failure_) failure_ = std::move(failure);
    for (; !running_.empty() && running_.front().finished; running_.pop_front()) {
      completed_ = running_.front().submission.value_or(completed_);
    }
    changed_.notify_all();
  }

  SubmissionId completed() {
    const std::lock_guard lock(mutex_);
    throw_if_failed();
    return completed_;
  }

  bool wait(SubmissionId submission, std::chrono::nanoseconds timeout) {
    constexpr std::chrono::nanoseconds kForever =
        std::chrono::hours(100'000);  // a longer deadline may overflow
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::min(timeout, kForever),
                      [&] { return completed_ >= submission || failure_; });
    throw_if_failed();
    return completed_ >= submission;
  }

  // Unlike `wait`, outlasts a failure.
  void wait_until_idle() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return running_.empty(); });
  }

  std::vector<double> timestamps(uint32_t count) {
    const std::lock_guard lock(mutex_);
    return {nanoseconds_.begin(), nanoseconds_.begin() + count};
  }

 private:
  // For good: later work may have read what the failed commands never wrote.
  void throw_if_failed() const {
    if (failure_) throw Error("metalops: Metal failed to run commands: " + *failure_);
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> running_;
  SubmissionId completed_ = 0;
  std::optional<std::string> failure_;
  std::array<double, Device::kTimestamps> nanoseconds_{};
};

}  // namespace metalops::gpu::metal
