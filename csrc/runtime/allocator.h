// Splits and coalesces blocks inside large buffers. A freed block is reused at once: the stream sees the
// hazard between its old and new users by address.
#pragma once

#include <c10/core/CachingDeviceAllocator.h>

#include <deque>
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

  // Names a set of buffers that only captures allocate from. All other memory is in pool 0.
  using Pool = uint64_t;

  struct Block {
    Allocator* owner;
    gpu::Address address;
    size_t size;
    bool small;
    Pool pool;
    uint32_t holders = 0;       // its tensor, and the graphs of other pools that touch it
    Block* previous = nullptr;  // neighbours in the same buffer
    Block* next = nullptr;
    size_t requested = 0;
  };

  Allocator(gpu::Device& gpu, const gpu::Properties& properties, Stream& stream, gpu::Memory memory);

  // Raises OutOfMemoryError if there is no room even with the cache released. The default pool is this
  // thread's.
  Block* allocate(size_t size, std::optional<Pool> from = std::nullopt);
  void free(Block* block);
  void empty_cache();
  Location locate(gpu::Address address);
  // The most that may be taken from the driver.
  void set_limit(size_t bytes);
  size_t free_memory();

  // Between these calls, this thread allocates from `pool`, and no block outside it is reused. Returns those
  // outside it that overlap `touched`. They and the pool are held until `release`.
  void begin_capture(Pool pool);
  std::vector<Block*> end_capture(std::span<const Access> touched);
  void release(Pool pool, std::span<Block* const> held);

  Stats stats();
  void reset_peak_stats();
  void reset_accumulated_stats();

 private:
  struct BySize {
    bool operator()(const Block* a, const Block* b) const {
      return std::tie(a->pool, a->small, a->size, a->address) <
             std::tie(b->pool, b->small, b->size, b->address);
    }
  };

  struct Segment {
    std::unique_ptr<gpu::Buffer> buffer;
    Block* first;
  };
  struct Capturing {
    Pool pool;
    uint64_t thread;
    std::vector<Block*> dropped;
    std::deque<Block*> resting = {};  // freed, and not yet reused
  };

  Block* take_cached(size_t size, Pool pool);
  Block* take_new(size_t size, Pool pool, bool with_room);
  void count(const Block& block, int64_t sign);
  void count_buffer(const Block& block, int64_t sign);
  void drop(Block* block);
  void split(Block* block, size_t size);
  void absorb_next(Block* block);
  void release_unused();
  [[noreturn]] void throw_out_of_memory(size_t size);

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  Stream& stream_;
  const gpu::Memory memory_;
  size_t limit_;
  std::mutex mutex_;
  std::map<gpu::Address, Segment> segments_;
  std::set<Block*, BySize> cached_;
  std::optional<Capturing> capturing_;
  std::map<Pool, size_t> graphs_in_pool_;
  int64_t pooled_bytes_ = 0;
  Stats stats_;
  int64_t most_allocated_ = 0;
};

}  // namespace metalops
