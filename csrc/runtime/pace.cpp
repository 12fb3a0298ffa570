#include "runtime/pace.h"

#include <cmath>
#include <utility>

namespace metalops {
namespace {

// Half of the 100 ms that a submission should stay within, since kernels differ in speed.
constexpr double kAimSeconds = 0.05;
// The start is slower than any GPU, and no compute unit is as fast as the limit.
constexpr double kFirstSpeed = 2e10, kMinSpeed = 1e9, kMaxSpeedOfUnit = 1e12;
// The host may be this many full submissions ahead.
constexpr size_t kMaxFullInFlight = 8;

}  // namespace

Pace::Pace(const gpu::Properties& properties)
    : max_speed_(kMaxSpeedOfUnit * properties.compute_units), speed_(kFirstSpeed) {}

double Pace::budget() const {
  return speed_ * kAimSeconds;
}

size_t Pace::piece(size_t left, Cost of_part, size_t fewest) const {
  const double cost = left * of_part.least;
  if (cost <= budget()) return left;
  return std::min(left, std::max<size_t>(fewest, std::ceil(left / std::ceil(cost / budget()))));
}

void Pace::note_submitted(gpu::SubmissionId submission, Cost cost, gpu::SubmissionId completed) {
  retire(completed);
  if (in_flight_.empty()) learn(false);
  in_flight_.push_back({submission, cost, fills(cost)});
  full_in_flight_ += in_flight_.back().is_full;
}

void Pace::note_completed(gpu::SubmissionId submission, bool just) {
  if (in_flight_.empty() || submission < in_flight_.front().id) return;  // another thread has seen it
  retire(submission);
  if (just) learn(true);
}

gpu::SubmissionId Pace::overdue() const {
  return full_in_flight_ > kMaxFullInFlight ? std::ranges::find(in_flight_, true, &Submitted::is_full)->id
                                            : 0;
}

void Pace::retire(gpu::SubmissionId completed) {
  for (; !in_flight_.empty() && in_flight_.front().id <= completed; in_flight_.pop_front()) {
    stretch_.cost += in_flight_.front().cost;
    ++stretch_.submissions;
    full_in_flight_ -= in_flight_.front().is_full;
  }
}

// Small kernels are slow for their cost, so only submissions that did take long lower the speed.
void Pace::learn(bool is_timed) {
  const Stretch ended = std::exchange(stretch_, Stretch{});
  const double seconds = std::chrono::duration<double>(stretch_.start - ended.start).count();
  if (seconds <= 0) return;
  if (is_timed && seconds > kAimSeconds * ended.submissions)
    speed_ = std::min(speed_, ended.cost.most / seconds);
  speed_ = std::clamp(std::max(speed_, ended.cost.least / seconds), kMinSpeed, max_speed_);
}

}  // namespace metalops
