#include "runtime/pinned.h"

namespace metalops {

std::byte* PinnedMemory::allocate(size_t size) {
  const std::lock_guard lock(mutex_);
  reclaim();
  Allocator::Block* memory = allocator_.allocate(size);
  std::byte* start = allocator_.locate(memory->address).host();
  live_.emplace(start, Block{memory});
  return start;
}

bool PinnedMemory::free(const void* start) {
  const std::lock_guard lock(mutex_);
  const auto node = live_.extract(static_cast<const std::byte*>(start));
  if (node) freed_.push_back(node.mapped());
  return !node.empty();
}

void PinnedMemory::reclaim() {
  const gpu::SubmissionId completed = stream_.completed();
  std::erase_if(freed_, [&](const Block& block) {
    if (block.busy_until <= completed) allocator_.free(block.memory);
    return block.busy_until <= completed;
  });
}

void PinnedMemory::empty_cache() {
  const std::lock_guard lock(mutex_);
  reclaim();
  allocator_.empty_cache();
}

PinnedMemory::Block* PinnedMemory::find(const void* pointer) {
  const auto after = live_.upper_bound(static_cast<const std::byte*>(pointer));
  if (after == live_.begin()) return nullptr;
  auto& [start, block] = *std::prev(after);
  return pointer < start + block.memory->size ? &block : nullptr;
}

std::optional<Location> PinnedMemory::locate(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const Block* block = find(pointer);
  if (!block) return std::nullopt;
  const gpu::Buffer& buffer = allocator_.locate(block->memory->address).buffer;
  return Location{buffer, static_cast<size_t>(static_cast<const std::byte*>(pointer) - buffer.host)};
}

void PinnedMemory::hold_until(const void* pointer, gpu::SubmissionId submission) {
  const std::lock_guard lock(mutex_);
  if (Block* block = find(pointer)) block->busy_until = std::max(block->busy_until, submission);
}

gpu::SubmissionId PinnedMemory::busy_until(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const Block* block = find(pointer);
  return block ? block->busy_until : 0;
}

}  // namespace metalops
