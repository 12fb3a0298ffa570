// The errors that kernels report: each has a flag in mapped memory.
#pragma once

#include "runtime/queue.h"

namespace metalops {

class FaultFlags {
 public:
  FaultFlags(gpu::Device& gpu, Queue& queue);

  // The word that a kernel sets to report `fault`.
  gpu::Address address_of(const Fault& fault);
  // If any flag is set, clears them all and raises the first one's error.
  void raise_if_set();

 private:
  Queue& queue_;
  const std::unique_ptr<gpu::Buffer> flags_;
  std::vector<const Fault*> faults_;  // by flag
};

}  // namespace metalops
