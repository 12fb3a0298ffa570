#include "runtime/faults.h"

#include <c10/util/Exception.h>

#include <cstring>

namespace metalops {
namespace {

constexpr size_t kMaxFaults = 1024;

}  // namespace

FaultFlags::FaultFlags(gpu::Device& gpu, Queue& queue)
    : queue_(queue), flags_(gpu.create_buffer(kMaxFaults * sizeof(uint32_t), gpu::Memory::Host)) {
  TORCH_CHECK_WITH(OutOfMemoryError, flags_, "metalops: out of memory while opening the device");
  std::memset(flags_->host, 0, flags_->size);
}

gpu::Address FaultFlags::address_of(const Fault& fault) {
  const size_t slot = std::ranges::find(faults_, &fault) - faults_.begin();
  TORCH_INTERNAL_ASSERT(slot < kMaxFaults);
  if (slot == faults_.size()) faults_.push_back(&fault);
  return flags_->address + slot * sizeof(uint32_t);
}

void FaultFlags::raise_if_set() {
  const std::span flags(reinterpret_cast<uint32_t*>(flags_->host), faults_.size());
  const auto raised = std::ranges::find_if(flags, std::identity{});
  if (raised == flags.end()) return;
  const Fault& fault = *faults_[raised - flags.begin()];
  queue_.wait(queue_.submit());  // or work in flight could report the same mistake a second time
  std::ranges::fill(flags, 0);
  constexpr const char* kLate =
      " (found by a metalops kernel; the call may be earlier than this traceback shows)";
  TORCH_CHECK_INDEX(fault.type != Fault::Type::Index, fault.message, kLate);
  TORCH_CHECK(false, fault.message, kLate);
}

}  // namespace metalops
