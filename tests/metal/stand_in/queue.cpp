// The stand-in's command queue. It keeps only the order that Metal promises.
#include <Block.h>

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <optional>
#include <thread>

#include "controls.h"
#include "metal.h"

namespace stand_in {
namespace {

using Handler = void (^)(Object*);

constexpr double kWatchdogSeconds = 0.5;

struct Failure {
  const char* text;
  Word code;
};
constexpr Failure kEndedByWatchdog{
    "Impacting Interactivity (0000000e:kIOGPUCommandBufferCallbackErrorImpactingInteractivity)", 1};

struct Fence : Object {
  Fence() : Object("MTLFence") {}
};

struct Pass {
  // What lies between two barriers.
  std::vector<std::vector<Dispatch>> stretches{1};
  Held<Fence> waits_for, updates;
};

struct Queue : Object {
  Queue() : Object("MTLCommandQueue") {}
  Answer receive(const Message& message) override;

  std::vector<Held<ResidencySet>> sets;
  bool has_had_a_pass = false;
  Held<Fence> last_updated;
};

struct CommandBuffer : Object {
  enum Status : Word { kNew = 0, kCommitted = 2, kCompleted = 4, kError = 5 };

  explicit CommandBuffer(Queue* queue) : Object("MTLCommandBuffer"), queue(queue) {}
  Answer receive(const Message& message) override;
  void commit();
  void execute();

  const Held<Queue> queue;
  std::deque<Pass> passes;
  std::vector<Handler> handlers;
  Status status = kNew;
  bool is_encoding = false;
  double end_time = 0;
  Word groups = 0;
  std::optional<Failure> failure;
};

struct Encoder : Object {
  explicit Encoder(CommandBuffer* commands)
      : Object("MTLComputeCommandEncoder"), commands(commands), pass(commands->passes.emplace_back()) {}
  ~Encoder() override { require(ended, "an encoder was released before endEncoding"); }

  Answer receive(const Message& message) override {
    if (message == "retain" || message == "release") return Object::receive(message);
    require(!ended, "an encoder was used after endEncoding");
    if (message == "setComputePipelineState:") {
      next.pipeline = message.object<PipelineState>(0);
    } else if (message == "setBytes:length:atIndex:") {
      require(message.words[1] <= 4096 && message.words[2] == 0,
              "setBytes was given over 4 KiB, or a wrong index");
      const char* bytes = reinterpret_cast<const char*>(message.words[0]);
      next.arguments.assign(bytes, bytes + message.words[1]);
    } else if (message == "dispatchThreadgroups:threadsPerThreadgroup:") {
      dispatch(message.sizes[0], message.sizes[1]);
    } else if (message == "memoryBarrierWithScope:") {
      if (message.words[0] & 1) pass.stretches.emplace_back();  // the scope of buffers
    } else if (message == "waitForFence:") {
      require(!pass.updates, "a pass waits for a fence after updating it");
      pass.waits_for = message.object<Fence>(0);
    } else if (message == "updateFence:") {
      pass.updates = message.object<Fence>(0);
    } else if (message == "endEncoding") {
      ended = true;
      commands->is_encoding = false;
    } else {
      return Object::receive(message);
    }
    return {};
  }

  void dispatch(Size groups, Size size) {
    require(next.pipeline, "a dispatch has no pipeline");
    require(next.arguments.size() >= next.pipeline->argument_bytes,
            "a dispatch has too few bytes of arguments");
    require(groups.width && groups.height && groups.depth == 1, "a dispatch has no groups");
    require(size.width && size.width <= next.pipeline->max_group_size && size.height == 1 && size.depth == 1,
            "a group is larger than its pipeline allows");
    require(!next.pipeline->whole_subgroups || size.width % kSubgroupSize == 0,
            "a group has part of a subgroup");
    commands->groups += groups.width * groups.height;
    next.groups = groups;
    next.group_size = size;
    pass.stretches.back().push_back(next);
  }

  const Held<CommandBuffer> commands;
  Pass& pass;
  Dispatch next{};
  bool ended = false;
};

// Guarded by `world`.
struct Gpu {
  Gpu() {
    std::thread([this] { work(); }).detach();
  }

  void work() {
    std::unique_lock lock(world());
    while (true) {
      changed.wait(lock, [&] { return !committed.empty() && !paused; });
      CommandBuffer* commands = committed.front();
      const double seconds = seconds_per_group ? atof(seconds_per_group) * commands->groups : 0;
      longest = std::max(longest, seconds);
      commands->failure = seconds > kWatchdogSeconds ? kEndedByWatchdog : std::exchange(next_failure, {});
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::duration<double>(std::min(seconds, kWatchdogSeconds)));
      if (!commands->failure && !seconds_per_group) commands->execute();
      lock.lock();
      commands->status = commands->failure ? CommandBuffer::kError : CommandBuffer::kCompleted;
      lock.unlock();
      for (const Handler handler : commands->handlers) {
        handler(commands);
        Block_release(handler);
      }
      lock.lock();
      committed.pop_front();
      changed.notify_all();
    }
  }

  std::condition_variable_any changed;
  std::deque<Held<CommandBuffer>> committed;
  const char* const seconds_per_group = getenv("STAND_IN_SECONDS_PER_GROUP");
  bool paused = false;
  std::optional<Failure> next_failure;
  int dispatches = 0;
  double longest = 0;
};

Gpu& gpu() {
  static auto* instance = new Gpu;
  return *instance;
}

Answer Queue::receive(const Message& message) {
  if (message == "commandBuffer") return (new CommandBuffer(this))->autorelease();
  if (message != "addResidencySet:") return Object::receive(message);
  sets.emplace_back(message.object<ResidencySet>(0))->attach();
  return {};
}

Answer CommandBuffer::receive(const Message& message) {
  if (message == "status") return Word{status};
  if (message == "error")
    return status == kError ? (new Error(failure->text, failure->code))->autorelease() : nullptr;
  if (message == "GPUEndTime") {
    Answer answer;
    answer.real = end_time;
    return answer;
  }
  if (message == "retain" || message == "release") return Object::receive(message);
  require(status == kNew, "a command buffer was changed after it was committed");
  if (message == "computeCommandEncoderWithDispatchType:") {
    require(!std::exchange(is_encoding, true), "a command buffer has two encoders at once");
    require(message.words[0] == 1, "the stand-in has only concurrent encoders");
    return (new Encoder(this))->autorelease();
  }
  if (message == "addCompletedHandler:") {
    handlers.push_back(Block_copy(reinterpret_cast<Handler>(message.words[0])));
    return {};
  }
  return message == "commit" ? (commit(), Answer()) : Object::receive(message);
}

void CommandBuffer::commit() {
  require(!is_encoding, "a command buffer was committed before endEncoding");
  for (const Pass& pass : passes) {
    const bool ordered =
        queue->has_had_a_pass ? pass.waits_for && pass.waits_for == queue->last_updated : !pass.waits_for;
    require(ordered, "no fence orders a pass after the one before it");
    queue->has_had_a_pass = true;
    queue->last_updated = pass.updates;
    for (const auto& stretch : pass.stretches) gpu().dispatches += stretch.size();
  }
  for (const ResidencySet* set : queue->sets)
    require(set->is_requested, "a buffer's residency was not requested");
  status = kCommitted;
  gpu().committed.emplace_back(this);
  gpu().changed.notify_all();
}

void CommandBuffer::execute() {
  for (const Pass& pass : passes) {
    for (const auto& stretch : pass.stretches) {
      // Backwards, so that a missing barrier gives a wrong answer.
      for (auto dispatch = stretch.rbegin(); dispatch != stretch.rend(); ++dispatch) run(*dispatch);
      if (stretch.empty()) continue;
      end_time = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    }
  }
}

}  // namespace

Object* new_queue() {
  return new Queue;
}

Object* new_fence() {
  return new Fence;
}

extern "C" {

void stand_in_wait_until_idle() {
  std::unique_lock lock(world());
  gpu().changed.wait(lock, [] { return gpu().committed.empty(); });
}

void stand_in_pause(bool paused) {
  const std::lock_guard lock(world());
  gpu().paused = paused;
  gpu().changed.notify_all();
}

void stand_in_fail_next_command_buffer(int code) {
  const std::lock_guard lock(world());
  gpu().next_failure = {"a planted failure", Word(code)};
}

int stand_in_dispatches() {
  const std::lock_guard lock(world());
  return gpu().dispatches;
}

double stand_in_longest_command_buffer() {
  const std::lock_guard lock(world());
  return gpu().longest;
}

}  // extern "C"

}  // namespace stand_in
