// The GPU's timestamps, for timed events and the profiler.
#pragma once

#include <optional>

#include "runtime/queue.h"

namespace metalops {

// A point in the work, and the time at which the GPU passed it.
struct Timestamp {
  uint32_t slot;
  gpu::SubmissionId submission;
  std::optional<double> nanoseconds;  // once it has been read; the origin is the device's own
};

// Shares out the device's slots. They are reused once all have been read.
class TimestampPool {
 public:
  TimestampPool(gpu::Device& gpu, Queue& queue) : gpu_(gpu), queue_(queue) {}

  bool is_full() const { return written_.size() == gpu::Device::kTimestamps; }
  // Waits for all work, and frees every slot.
  void read_all();
  std::shared_ptr<Timestamp> write();
  // Its submission must have completed.
  double read(const Timestamp& timestamp);

 private:
  void read_first(size_t count);

  gpu::Device& gpu_;
  Queue& queue_;
  std::vector<std::shared_ptr<Timestamp>> written_;  // by slot
};

// One command, as the profiler shows it.
struct TraceEvent {
  std::string name;
  bool is_copy;
  uint64_t correlation_id;  // of the op that issued it
  std::shared_ptr<Timestamp> begin, end;
};

// While this is set, all streams run their commands one at a time and keep a TraceEvent for each. It is
// called on the thread that issues the command, and gives the correlation id.
inline std::atomic<uint64_t (*)()> tracer = nullptr;

}  // namespace metalops
