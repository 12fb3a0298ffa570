// Host memory that the GPU copies to and from directly. A freed block waits for the copies that touch it.
#pragma once

#include "runtime/allocator.h"

namespace metalops {

class PinnedMemory {
 public:
  PinnedMemory(gpu::Device& gpu, const gpu::Properties& properties, Stream& stream)
      : stream_(stream), allocator_(gpu, properties, stream, gpu::Memory::Host) {}

  std::byte* allocate(size_t size);
  // False if the block is not from here.
  bool free(const void* start);
  void empty_cache();
  // For its statistics, in which a freed block is in use until a later allocation finds its copies done.
  Allocator& allocator() { return allocator_; }

  // Here and below, a pointer may lie anywhere in a block, or in none.
  std::optional<Location> locate(const void* pointer);
  // Says that a submission touches the block.
  void hold_until(const void* pointer, gpu::SubmissionId submission);
  // The last submission that does, or 0.
  gpu::SubmissionId busy_until(const void* pointer);

 private:
  struct Block {
    Allocator::Block* memory;
    gpu::SubmissionId busy_until = 0;
  };

  Block* find(const void* pointer);
  void reclaim();

  Stream& stream_;
  Allocator allocator_;
  std::mutex mutex_;
  std::map<const std::byte*, Block> live_;
  std::vector<Block> freed_;
};

}  // namespace metalops
