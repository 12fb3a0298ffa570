// Splits and coalesces blocks inside large buffers. A freed block is reused at once: the stream sees the
// hazard between its old and new users by address.
#pragma once

#include <c10/core/CachingDeviceAllocator.h>

#include <map>
#include <mutex>
#include <set>

#include "gpu/gpu.h"
#include "runtime/stream.h"

namespace metalops {

class Allocator {
 public:
  using Stats = c10::CachingDeviceAllocator::DeviceStats;

  // Blocks start on this boundary, and at least this many readable bytes lie on each side of one. So a kernel
  // may load a whole vector that is partly outside its tensor.
  static constexpr size_t kAlignment = 512;

  struct Block {
    Allocator* owner;
    gpu::Address address;
    size_t size;
    bool small;
    bool in_use = false;
    Block* previous = nullptr;  // neighbours in the same buffer
    Block* next = nullptr;
  };

  Allocator(gpu::Device& gpu, const gpu::Properties& properties, Stream& stream);

  // Raises OutOfMemoryError if there is no room even with the cache released.
  Block* allocate(size_t size);
  void free(Block* block);
  void empty_cache();
  Location locate(const void* pointer);

  Stats stats();
  void reset_peak_stats();
  void reset_accumulated_stats();

 private:
  struct BySize {
    bool operator()(const Block* a, const Block* b) const {
      return std::tie(a->small, a->size, a->address) < std::tie(b->small, b->size, b->address);
    }
  };

  Block* take_cached(size_t size);
  Block* take_new(size_t size);
  void split(Block* block, size_t size);
  void absorb_next(Block* block);
  void release_unused();
  [[noreturn]] void throw_out_of_memory(size_t size);

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  Stream& stream_;
  std::mutex mutex_;
  std::map<gpu::Address, std::unique_ptr<gpu::Buffer>> buffers_;
  std::set<Block*, BySize> cached_;
  Stats stats_;
  int64_t most_allocated_ = 0;
};

}  // namespace metalops
