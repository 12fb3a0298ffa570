// Carries the host's bytes to the GPU: a ring of mapped memory that is handed out in order, and comes back
// when the submission that read it completes.
#pragma once

#include <deque>

#include "runtime/location.h"
#include "runtime/queue.h"

namespace metalops {

class StagingRing {
 public:
  StagingRing(gpu::Device& gpu, Queue& queue, size_t size, gpu::Memory memory);

  // A copy of `bytes`, for the next command to read. Waits if the ring is full.
  Location stage(std::span<const std::byte> bytes);
  // Says that there has been a submission between `stage` and its command.
  void carry_over();

 private:
  struct Use {
    uint64_t begin;
    gpu::SubmissionId submission;
  };

  Queue& queue_;
  const std::unique_ptr<gpu::Buffer> buffer_;
  uint64_t head_ = 0;  // positions count on past the end; the offset is the remainder
  std::deque<Use> uses_;
};

}  // namespace metalops
