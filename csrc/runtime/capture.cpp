#include "runtime/capture.h"

#include <c10/util/Exception.h>

#include <atomic>
#include <cstring>
#include <utility>

namespace metalops {
namespace {

constexpr size_t kArgumentAlignment = 64;
// How far a command may move ahead of others, to share a barrier with earlier ones. A decoder's layer has 11.
constexpr size_t kMaxLevelsBack = 12;

}  // namespace

uint64_t this_thread_serial() {
  static std::atomic<uint64_t> threads = 0;
  thread_local const uint64_t serial = ++threads;
  return serial;
}

void Capture::dispatch(const Dispatch& command) {
  command.kernel.require();
  const gpu::Grid grid = command.select(0, command.groups, properties_);
  const size_t offset = arguments_.size(), size = command.arguments.size();
  arguments_.resize((offset + size + kArgumentAlignment - 1) / kArgumentAlignment * kArgumentAlignment);
  std::memcpy(arguments_.data() + offset, command.arguments.data(), size);
  needs_memory_ |= size > properties_.max_argument_bytes;
  const KeptDispatch kept{command.kernel, {offset, size}, {touched_.size(), command.accesses.size()},
                          command.groups, grid,           command.cost};
  steps_.push_back({admit(command.accesses, command.cost), kept});
  ++dispatches_;
}

void Capture::copy(Location to, Location from, size_t size) {
  const Access accesses[] = {to.access(size, true), from.access(size, false)};
  steps_.push_back({admit(accesses, Cost::of_copy(size)), KeptCopy{to, from, size}});
}

size_t Capture::admit(std::span<const Access> accesses, Cost cost) {
  touched_.insert(touched_.end(), accesses.begin(), accesses.end());
  cost_ += cost;
  const auto conflicts = [&](Hazards& level) { return level.conflicts(accesses); };
  size_t back = std::find_if(last_levels_.rbegin(), last_levels_.rend(), conflicts) - last_levels_.rbegin();
  if (back == 0) {
    if (last_levels_.size() == kMaxLevelsBack) last_levels_.pop_front();
    last_levels_.emplace_back();
    ++levels_;
    back = 1;
  }
  last_levels_[last_levels_.size() - back].note(accesses);
  return levels_ - back;
}

void Capture::issue(Stream& stream) {
  std::vector<std::byte> arguments = arguments_;  // whose headers the stream overwrites
  for (const Step& step : steps_) {
    if (const auto* copy = std::get_if<KeptCopy>(&step.command)) {
      stream.copy(copy->to, copy->from, copy->size);
      continue;
    }
    const auto& kept = std::get<KeptDispatch>(step.command);
    stream.dispatch({kept.kernel, std::span(arguments).subspan(kept.arguments.offset, kept.arguments.size),
                     touched().subspan(kept.accesses.offset, kept.accesses.size), kept.groups, kept.cost});
  }
}

void Capture::record(const KeptDispatch& kept) {
  const auto [offset, size] = kept.arguments;
  if (size <= properties_.max_argument_bytes)
    return gpu_.dispatch(*kept.kernel.pipeline, std::span(arguments_).subspan(offset, size), kept.grid);
  const gpu::Address address = arguments_in_memory_->address + offset;
  gpu_.dispatch(*kept.kernel.pipeline, std::as_bytes(std::span(&address, 1)), kept.grid);
}

const gpu::Recording& Capture::recording() {
  if (recording_) return *recording_;
  if (needs_memory_) {
    arguments_in_memory_ = gpu_.create_buffer(arguments_.size(), gpu::Memory::Arguments);
    TORCH_CHECK_WITH(OutOfMemoryError, arguments_in_memory_,
                     "metalops: out of memory for a graph's arguments");
    std::memcpy(arguments_in_memory_->host, arguments_.data(), arguments_.size());
  }
  std::vector<std::reference_wrapper<const Step>> in_order(steps_.begin(), steps_.end());
  std::ranges::stable_sort(in_order, {}, [](const Step& step) { return step.level; });
  recording_ = gpu_.record([this, in_order] {
    gpu_.barrier();
    size_t level = 0;
    for (const Step& step : in_order) {
      if (std::exchange(level, step.level) != step.level) gpu_.barrier();
      if (const auto* copy = std::get_if<KeptCopy>(&step.command)) {
        gpu_.copy(copy->to.buffer, copy->to.offset, copy->from.buffer, copy->from.offset, copy->size);
      } else {
        record(std::get<KeptDispatch>(step.command));
      }
    }
    gpu_.barrier();
  });
  return *recording_;
}

}  // namespace metalops
