// Mapped memory that is handed out in order, and comes back when the submission that used it completes.
#pragma once

#include <c10/util/Exception.h>

#include <deque>

#include "gpu/gpu.h"

namespace metalops {

class Ring {
 public:
  struct Slice {
    size_t offset;
    gpu::Ticket busy_until;  // wait for this before touching the slice
  };

  Ring(gpu::Device& gpu, size_t size, gpu::Memory memory) : buffer(gpu.create_buffer(size, memory)) {
    TORCH_CHECK_WITH(OutOfMemoryError, buffer, "metalops: out of memory for a staging buffer");
  }

  Slice take(size_t size) {
    size = (size + kAlignment - 1) / kAlignment * kAlignment;
    if (head_ % buffer->size + size > buffer->size) head_ += buffer->size - head_ % buffer->size;
    Slice slice{head_ % buffer->size, 0};
    begin_ = head_;
    head_ += size;
    for (; !uses_.empty() && uses_.front().begin + buffer->size < head_; uses_.pop_front()) {
      slice.busy_until = uses_.front().ticket;
    }
    return slice;
  }

  // Says which submission uses the last slice taken.
  void hold_until(gpu::Ticket ticket) {
    if (uses_.empty() || uses_.back().ticket != ticket) uses_.push_back({begin_, ticket});
  }

  // Says that a later submission does instead.
  void extend_to(gpu::Ticket ticket) {
    if (!uses_.empty()) uses_.back().ticket = ticket;
  }

  const std::unique_ptr<gpu::Buffer> buffer;

 private:
  static constexpr size_t kAlignment = 256;

  struct Use {
    uint64_t begin;
    gpu::Ticket ticket;
  };

  // Positions count on past the end; the offset is the remainder.
  uint64_t begin_ = 0, head_ = 0;
  std::deque<Use> uses_;
};

}  // namespace metalops
