#include "runtime/allocator.h"

#include "runtime/capture.h"
#include "runtime/layout.h"

namespace metalops {
namespace {

using c10::CachingAllocator::format_size;
using c10::CachingAllocator::StatType;

constexpr size_t kMiB = 1 << 20;
// None of these sizes was measured against others.
// Small blocks have buffers of their own, so that a long-lived one doesn't pin a large buffer.
constexpr size_t kSmallBlock = kMiB;
constexpr size_t kSmallBuffer = 4 * kMiB;
// Drivers may allow only 4096 buffers, and take milliseconds to make one.
constexpr size_t kLargeBuffer = 32 * kMiB;
constexpr size_t kBufferStep = 2 * kMiB;
// The cache is released once it is larger than this many times the peak in use, and some buffers to spare.
constexpr int64_t kMaxCacheFactor = 2, kSpareBytes = 4 * kLargeBuffer;
// In a capture, the last few small blocks to be freed are not reused: that would put a barrier between
// commands that could overlap.
constexpr size_t kRestingBlocks = 24, kMaxRestingBytes = 32 << 10;
constexpr size_t kMargins = 2 * Allocator::kAlignment;
constexpr size_t kAll = static_cast<size_t>(StatType::AGGREGATE);

auto tracked(Allocator::Stats& s) {
  return std::array{&s.allocation,      &s.allocated_bytes, &s.active,        &s.active_bytes,
                    &s.requested_bytes, &s.segment,         &s.reserved_bytes};
}

// To the total, and to the figure for small or large blocks.
void add(c10::CachingAllocator::StatArray& stats, bool small, int64_t amount) {
  for (const StatType type : {StatType::AGGREGATE, small ? StatType::SMALL_POOL : StatType::LARGE_POOL}) {
    auto& stat = stats[static_cast<size_t>(type)];
    amount > 0 ? stat.increase(amount) : stat.decrease(-amount);
  }
}

}  // namespace

Allocator::Allocator(gpu::Device& gpu, const gpu::Properties& properties, Stream& stream, gpu::Memory memory)
    : gpu_(gpu),
      properties_(properties),
      stream_(stream),
      memory_(memory),
      // Some drivers grant more than the heap holds, and fail or page later.
      limit_(memory == gpu::Memory::Device ? properties.total_memory : SIZE_MAX) {}

Allocator::Block* Allocator::allocate(size_t requested, std::optional<Pool> from) {
  const std::lock_guard lock(mutex_);
  if (requested > properties_.max_allocation - kMargins - kAlignment) throw_out_of_memory(requested);
  const size_t size = round_up(requested, kAlignment);
  const bool captured = capturing_ && capturing_->thread == this_thread_serial();
  const Pool pool = from.value_or(captured ? capturing_->pool : 0);
  Block* block = take_cached(size, pool);
  if (!block) {
    // Shapes that keep growing leave a trail of buffers too small to use again.
    const int64_t enough =
        kMaxCacheFactor * std::max<int64_t>(most_allocated_, size) + kSpareBytes + pooled_bytes_;
    if (stats_.reserved_bytes[kAll].current > enough) release_unused();
    block = take_new(size, pool, true);
  }
  if (!block) {
    ++stats_.num_alloc_retries;
    release_unused();
    block = take_new(size, pool, true);
  }
  if (!block) block = take_new(size, pool, false);
  if (!block) throw_out_of_memory(size);
  split(block, size);
  block->holders = 1;
  block->requested = requested;
  count(*block, 1);
  most_allocated_ = std::max(most_allocated_, stats_.allocated_bytes[kAll].current);
  return block;
}

void Allocator::free(Block* block) {
  const std::lock_guard lock(mutex_);
  count(*block, -1);
  if (capturing_ && block->pool == capturing_->pool && block->size <= kMaxRestingBytes) {
    std::deque<Block*>& resting = capturing_->resting;
    resting.push_back(block);
    if (resting.size() <= kRestingBlocks) return;
    block = resting.front();
    resting.pop_front();
  }
  drop(block);
}

void Allocator::drop(Block* block) {
  // The capture may have touched it.
  if (capturing_ && block->pool != capturing_->pool) return capturing_->dropped.push_back(block);
  if (--block->holders) return;
  if (block->next && !block->next->holders) {
    cached_.erase(block->next);
    absorb_next(block);
  }
  if (block->previous && !block->previous->holders) {
    block = block->previous;
    cached_.erase(block);
    absorb_next(block);
  }
  cached_.insert(block);
}

void Allocator::begin_capture(Pool pool) {
  const std::lock_guard lock(mutex_);
  capturing_ = Capturing{pool, this_thread_serial(), {}};
  ++graphs_in_pool_[pool];
}

std::vector<Allocator::Block*> Allocator::end_capture(std::span<const Access> touched) {
  const std::lock_guard lock(mutex_);
  const Capturing ended = *std::exchange(capturing_, std::nullopt);
  // An access lies within one block, so its first byte tells which.
  std::set<gpu::Address> starts;
  for (const Access& access : touched) starts.insert(access.begin);
  std::vector<Block*> held;
  for (auto& [address, segment] : segments_) {
    if (segment.first->pool == ended.pool) continue;
    for (Block* block = segment.first; block; block = block->next) {
      const auto start = starts.lower_bound(block->address);
      if (!block->holders || start == starts.end() || *start >= block->address + block->size) continue;
      ++block->holders;
      held.push_back(block);
    }
  }
  for (Block* block : ended.dropped) drop(block);
  for (Block* block : ended.resting) drop(block);
  return held;
}

void Allocator::release(Pool pool, std::span<Block* const> held) {
  const std::lock_guard lock(mutex_);
  for (Block* block : held) drop(block);
  if (--graphs_in_pool_[pool]) return;
  graphs_in_pool_.erase(pool);
  for (auto& [address, segment] : segments_) {
    if (segment.first->pool != pool) continue;
    pooled_bytes_ -= segment.buffer->size;
    for (Block* block = segment.first; block; block = block->next) {
      const bool cached = cached_.erase(block);
      block->pool = 0;
      if (cached) cached_.insert(block);
    }
  }
}

Allocator::Block* Allocator::take_cached(size_t size, Pool pool) {
  Block wanted{this, 0, size, size <= kSmallBlock, pool};
  const auto best = cached_.lower_bound(&wanted);
  if (best == cached_.end() || (*best)->pool != pool || (*best)->small != wanted.small) return nullptr;
  return cached_.extract(best).value();
}

Allocator::Block* Allocator::take_new(size_t size, Pool pool, bool with_room) {
  const bool small = size <= kSmallBlock;
  const size_t room = !with_room ? 0 : small ? kSmallBuffer : kLargeBuffer;
  const size_t wanted = std::max<size_t>(room, round_up(size + kMargins, kBufferStep));
  const size_t bytes = std::min<size_t>(wanted, properties_.max_allocation / kAlignment * kAlignment);
  if (stats_.reserved_bytes[kAll].current + bytes > limit_) return nullptr;
  auto buffer = gpu_.create_buffer(bytes, memory_);
  if (!buffer) return nullptr;
  const gpu::Address address = buffer->address;
  auto* block = new Block{this, address + kAlignment, bytes - kMargins, small, pool};
  segments_.emplace(address, Segment{std::move(buffer), block});
  if (pool) pooled_bytes_ += bytes;
  count_buffer(*block, 1);
  return block;
}

void Allocator::split(Block* block, size_t size) {
  if (block->size == size) return;
  auto* rest = new Block{
      this, block->address + size, block->size - size, block->small, block->pool, 0, block, block->next};
  if (rest->next) rest->next->previous = rest;
  block->next = rest;
  block->size = size;
  cached_.insert(rest);
}

void Allocator::absorb_next(Block* block) {
  const std::unique_ptr<Block> next(block->next);
  block->size += next->size;
  block->next = next->next;
  if (block->next) block->next->previous = block;
}

void Allocator::release_unused() {
  const auto is_spare = [](const Block* block) { return !block->pool && !block->previous && !block->next; };
  if (std::ranges::none_of(cached_, is_spare)) return;
  stream_.wait();
  std::erase_if(cached_, [&](Block* block) {
    if (!is_spare(block)) return false;
    count_buffer(*block, -1);
    segments_.erase(block->address - kAlignment);
    delete block;
    return true;
  });
}

void Allocator::throw_out_of_memory(size_t size) {
  ++stats_.num_ooms;
  const bool limited = limit_ < properties_.total_memory;
  C10_THROW_ERROR(OutOfMemoryError,
                  c10::str("metalops out of ", memory_ == gpu::Memory::Host ? "pinned " : "",
                           "memory. Tried to allocate ", format_size(size), ". ", properties_.name, " has ",
                           format_size(properties_.total_memory), " in all and allows ",
                           format_size(properties_.max_allocation), " in one allocation; ",
                           limited ? "this process is limited to " + format_size(limit_) + "; " : "",
                           format_size(stats_.allocated_bytes[kAll].current), " is allocated and ",
                           format_size(stats_.reserved_bytes[kAll].current), " is reserved."));
}

void Allocator::count(const Block& block, int64_t sign) {
  for (auto* blocks : {&stats_.allocation, &stats_.active}) add(*blocks, block.small, sign);
  for (auto* bytes : {&stats_.allocated_bytes, &stats_.active_bytes})
    add(*bytes, block.small, sign * block.size);
  add(stats_.requested_bytes, block.small, sign * block.requested);
}

// `block` fills its buffer.
void Allocator::count_buffer(const Block& block, int64_t sign) {
  ++(sign > 0 ? stats_.num_device_alloc : stats_.num_device_free);
  add(stats_.segment, block.small, sign);
  add(stats_.reserved_bytes, block.small, sign * (block.size + kMargins));
}

void Allocator::set_limit(size_t bytes) {
  const std::lock_guard lock(mutex_);
  limit_ = bytes;
}

size_t Allocator::free_memory() {
  return std::min<size_t>(gpu_.free_memory(),
                          properties_.total_memory - stats().reserved_bytes[kAll].current);
}

void Allocator::empty_cache() {
  const std::lock_guard lock(mutex_);
  release_unused();
}

Location Allocator::locate(gpu::Address address) {
  const std::lock_guard lock(mutex_);
  const auto after = segments_.upper_bound(address);
  TORCH_CHECK(after != segments_.begin(), "metalops: this tensor has no memory on the device");
  const gpu::Buffer& buffer = *std::prev(after)->second.buffer;
  TORCH_CHECK(address < buffer.address + buffer.size, "metalops: this tensor has no memory on the device");
  return {buffer, address - buffer.address};
}

Allocator::Stats Allocator::stats() {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void Allocator::reset_peak_stats() {
  const std::lock_guard lock(mutex_);
  for (auto* stats : tracked(stats_)) {
    for (auto& stat : *stats) stat.reset_peak();
  }
}

void Allocator::reset_accumulated_stats() {
  const std::lock_guard lock(mutex_);
  for (auto* stats : tracked(stats_)) {
    for (auto& stat : *stats) stat.reset_accumulated();
  }
  stats_.num_alloc_retries = stats_.num_ooms = stats_.num_device_alloc = stats_.num_device_free = 0;
}

}  // namespace metalops
