// Captured work, with the memory and the random number generators that it uses.
#pragma once

#include "runtime/capture.h"
#include "runtime/device.h"
#include "torch/generator.h"

namespace metalops {

// Captures once, from one thread, on the device that is current then. Destroying it abandons a capture.
class Graph {
 public:
  explicit Graph(bool shows_in_streams = false) : shows_in_streams(shows_in_streams) {}
  Graph(const Graph&) = delete;
  ~Graph();

  static Allocator::Pool new_pool();
  void begin_capture(Allocator::Pool pool);
  void end_capture();
  void replay();
  // The first byte of each range that a replay writes.
  std::vector<gpu::Address> written_addresses() const;

  // The graph that this thread is capturing on the current device, or null.
  static Graph* capturing();
  // Turns a draw at `state` into one that follows the generator's state at each replay.
  Philox defer_draw(const at::Generator& generator, Philox::State state);

  // Whether `Stream.is_capturing` tells of it. Optimizers then refuse to step unless they are `capturable`,
  // which `torch.metalops.Graph` doesn't ask of them.
  const bool shows_in_streams;

 private:
  struct Work : Capture {
    Work(Graph& graph, Device& device) : Capture(device.gpu, device.properties), graph(graph) {}
    Graph& graph;
  };
  struct Draws {
    at::Generator generator;
    Philox::State start;
    Allocator::Block* origin;
    uint64_t distance = 0;  // by which one replay advances the generator
  };

  void stop_capturing();

  Device* device_ = nullptr;
  std::unique_ptr<Work> work_;
  bool capturing_ = false;
  bool autograd_used_threads_ = true;
  Allocator::Pool pool_ = 0;
  std::vector<Allocator::Block*> held_;
  std::vector<Draws> draws_;
  std::mutex replaying_;
  gpu::SubmissionId last_replay_ = 0;
};

}  // namespace metalops
