#include "runtime/staging.h"

#include <c10/util/Exception.h>

#include <cstring>

namespace metalops {
namespace {

constexpr size_t kAlignment = 256;

}  // namespace

StagingRing::StagingRing(gpu::Device& gpu, Queue& queue, size_t size, gpu::Memory memory)
    : queue_(queue), buffer_(gpu.create_buffer(size, memory)) {
  TORCH_CHECK_WITH(OutOfMemoryError, buffer_, "metalops: out of memory for a staging buffer");
}

Location StagingRing::stage(std::span<const std::byte> bytes) {
  const size_t size = (bytes.size() + kAlignment - 1) / kAlignment * kAlignment, capacity = buffer_->size;
  if (head_ % capacity + size > capacity) head_ += capacity - head_ % capacity;
  const uint64_t begin = head_;
  head_ += size;

  gpu::SubmissionId busy_until = 0;
  for (; !uses_.empty() && uses_.front().begin + capacity < head_; uses_.pop_front()) {
    busy_until = uses_.front().submission;
  }
  if (busy_until >= queue_.next()) queue_.submit();
  if (busy_until) queue_.wait(busy_until);
  if (uses_.empty() || uses_.back().submission != queue_.next()) uses_.push_back({begin, queue_.next()});

  const Location staged{*buffer_, begin % capacity};
  std::memcpy(staged.host(), bytes.data(), bytes.size());
  return staged;
}

void StagingRing::carry_over() {
  if (!uses_.empty()) uses_.back().submission = queue_.next();
}

}  // namespace metalops
