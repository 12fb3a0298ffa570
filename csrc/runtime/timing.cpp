#include "runtime/timing.h"

namespace metalops {

void TimestampPool::read_all() {
  queue_.wait(queue_.submit());
  read_first(written_.size());
}

std::shared_ptr<Timestamp> TimestampPool::write() {
  const auto slot = static_cast<uint32_t>(written_.size());
  queue_.write_timestamp(slot);
  return written_.emplace_back(std::make_shared<Timestamp>(Timestamp{slot, queue_.next(), std::nullopt}));
}

double TimestampPool::read(const Timestamp& timestamp) {
  if (!timestamp.nanoseconds) read_first(timestamp.slot + 1);
  return *timestamp.nanoseconds;
}

void TimestampPool::read_first(size_t count) {
  const std::vector<double> times = gpu_.read_timestamps(count);
  for (size_t slot = 0; slot < count; ++slot) written_[slot]->nanoseconds = times[slot];
  if (count == written_.size()) written_.clear();
}

}  // namespace metalops
