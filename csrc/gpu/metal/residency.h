// Kernels reach buffers by address, which Metal cannot see. So every buffer is in one residency set, and that
// is attached to the queue.
#pragma once

#include <mutex>

#include "gpu/metal/api.h"

namespace metalops::gpu::metal {

class Residency {
 public:
  Residency(MTL::Device* device, MTL::CommandQueue* queue) {
    const Pool pool;
    const auto descriptor = NS::TransferPtr(MTL::ResidencySetDescriptor::alloc()->init());
    NS::Error* error = nullptr;
    set_ = created(device->newResidencySet(descriptor.get(), &error), "create a residency set", error);
    queue->addResidencySet(set_.get());
  }

  void add(MTL::Buffer* buffer) {
    const std::lock_guard lock(mutex_);
    set_->addAllocation(buffer);
    set_->commit();
    set_->requestResidency();  // or that work would hold up the next command buffer
  }

  void remove(MTL::Buffer* buffer) {
    const std::lock_guard lock(mutex_);
    set_->removeAllocation(buffer);
    set_->commit();
  }

  // Metal reads the set at this moment, and a set is not thread-safe.
  void commit(MTL::CommandBuffer* commands) {
    const std::lock_guard lock(mutex_);
    commands->commit();
  }

 private:
  std::mutex mutex_;
  Owned<MTL::ResidencySet> set_;
};

}  // namespace metalops::gpu::metal
