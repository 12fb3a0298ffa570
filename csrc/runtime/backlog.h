// Commands that wait, in their order, behind one whose kernel is still being compiled.
#pragma once

#include <c10/util/ScopeExit.h>

#include <deque>
#include <functional>
#include <utility>

#include "runtime/kernel.h"

namespace metalops {

// The stream's lock guards it.
class Backlog {
 public:
  explicit Backlog(const gpu::Properties& properties)
      : max_cost_(kMaxCostForUnit * properties.compute_units) {}

  bool has_room_for(Cost cost) const { return cost_ + cost.least <= max_cost_; }
  // Whether a new command must join it. Those that it is issuing must not.
  bool holds_back() const { return !held_.empty() && !is_issuing_; }
  bool is_issuing() const { return is_issuing_; }

  // A copy has no kernel. `issue` waits for the kernel, and raises if that has failed.
  void add(const Kernel* kernel, Cost cost, std::function<void()> issue) {
    held_.push_back({kernel, cost.least, std::move(issue)});
    cost_ += cost.least;
    issue_until(kMaxCommands);
  }
  void issue_all() { issue_until(0); }

  // The first failure of a kernel that it has had to leave out.
  std::exception_ptr take_failure() { return std::exchange(failure_, nullptr); }

 private:
  // More than a training step has.
  static constexpr size_t kMaxCommands = 16384;
  // Ctrl-C cannot end the issuing, so it holds no more than a GPU's compute unit does in about a second.
  static constexpr double kMaxCostForUnit = 1e11;

  struct Held {
    const Kernel* kernel;
    double cost;
    std::function<void()> issue;
  };

  // Waits for compilers while more than `most` are held.
  void issue_until(size_t most) {
    if (!holds_back()) return;
    is_issuing_ = true;
    const auto finish = c10::make_scope_exit([&] { is_issuing_ = false; });
    while (!held_.empty() &&
           (held_.size() > most || !held_.front().kernel || held_.front().kernel->is_ready)) {
      const Held next = std::move(held_.front());
      held_.pop_front();
      cost_ = held_.empty() ? 0 : cost_ - next.cost;
      try {
        next.issue();
      } catch (const gpu::CompileError&) {
        if (!failure_) failure_ = std::current_exception();
      }
    }
  }

  const double max_cost_;
  double cost_ = 0;
  std::deque<Held> held_;
  bool is_issuing_ = false;
  std::exception_ptr failure_;
};

}  // namespace metalops
