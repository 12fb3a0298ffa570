#include "runtime/queue.h"

#include <utility>

namespace metalops {
namespace {

using Clock = std::chrono::steady_clock;

// On an H200, a small dispatch takes 2.3 µs to record, and a submission with its wait 42 µs. The limits below
// were picked to suit those costs; only the backoff was measured against other values.

// An idle GPU gets a batch as soon as that is worth a submission, and a busy one gets large batches.
constexpr size_t kCommandsWhenIdle = 24, kBytesWhenIdle = 16 << 20;
constexpr size_t kCommandsWhenBusy = 128;
// When the host is the slower of the two, the GPU is always idle, and a submission for each large op would
// slow the host further. So after one, the next small batch waits for this many times as long as it took.
// With 8 times, and at most 0.4 ms, `gelu` and `rms_norm` with their gradients took a sixth longer on an
// H100.
constexpr int kBackoffFactor = 32;
constexpr std::chrono::milliseconds kMaxBackoff{2};
// Bounds the memory in command buffers when the host runs far ahead.
constexpr uint64_t kMaxInFlight = 32;
// How long a wait goes without looking for Ctrl-C.
constexpr std::chrono::milliseconds kWakeInterval{50};
// A GPU may read and write back whole lines of its cache, which are no longer than this.
constexpr gpu::Address kCacheLine = 256;

}  // namespace

void Queue::make_room(Cost cost) {
  if (!pending_commands_ || pending_cost_.most + cost.most <= pace.budget()) return;
  limit_in_flight();
  submit();
}

void Queue::end_command(std::span<const Access> accesses, Cost cost) {
  ++pending_commands_;
  pending_cost_ += cost;
  for (const Access& access : accesses) {
    pending_bytes_ += access.end - access.begin;
    if (notes_touches_) touched_.push_back({access.begin, access.end, next()});
  }
  const bool is_full = pace.fills(pending_cost_);
  const bool is_worth_it = pending_commands_ >= kCommandsWhenIdle ||
                           (pending_bytes_ >= kBytesWhenIdle && Clock::now() >= backoff_until_);
  if (!is_full && !is_worth_it) return;
  const gpu::SubmissionId done = completed();
  const uint64_t in_flight = submitted_ - done;
  if (!is_full && in_flight > 1 && pending_commands_ < kCommandsWhenBusy) return;
  limit_in_flight(in_flight);
  submit(done, nullptr);
}

void Queue::write_timestamp(uint32_t slot) {
  gpu_.timestamp(slot);
  gpu_.barrier();
  ++pending_commands_;
}

gpu::SubmissionId Queue::submit(const gpu::Recording* recording, Cost of_recording) {
  if (!pending_commands_ && !recording) return submitted_;
  pending_cost_ += of_recording;
  return submit(completed(), recording);
}

gpu::SubmissionId Queue::submit(gpu::SubmissionId completed, const gpu::Recording* recording) {
  while (!touched_.empty() && touched_.front().submission <= completed) touched_.pop_front();
  if (recording)
    touched_.push_back({0, UINT64_MAX, next()});  // it may have too many ranges to list each time
  pace.note_submitted(next(), std::exchange(pending_cost_, {}), completed);
  const auto start = Clock::now();
  const gpu::SubmissionId submission = gpu_.submit(recording);
  const auto end = Clock::now();
  backoff_until_ = end + std::min<std::chrono::nanoseconds>(kBackoffFactor * (end - start), kMaxBackoff);
  if (recording) hazards_ = {};  // it ends with a barrier
  counters.submissions += submission - submitted_;
  submitted_ = submission;
  pending_commands_ = pending_bytes_ = 0;
  return submission;
}

bool Queue::may_touch(const Access& bytes) {
  if (!notes_touches_) return !is_idle();
  const gpu::Address begin = bytes.begin & ~(kCacheLine - 1),
                     end = (bytes.end + kCacheLine - 1) & ~(kCacheLine - 1);
  const gpu::SubmissionId done = completed();
  for (auto last = touched_.rbegin(); last != touched_.rend() && last->submission > done; ++last) {
    if (last->begin < end && begin < last->end) return true;
  }
  return false;
}

void Queue::limit_in_flight(uint64_t in_flight) {
  if (in_flight >= kMaxInFlight) wait(submitted_ - kMaxInFlight + 1);
}

void Queue::wait(gpu::SubmissionId submission, void (*meanwhile)()) {
  while (!gpu_.wait(submission, kWakeInterval)) meanwhile();
}

}  // namespace metalops
