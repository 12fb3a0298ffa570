// Serves `torch.accelerator.Graph`.
#include "compat/hooks.h"

#ifdef METALOPS_HAS_ACCELERATOR_GRAPH
#include <ATen/core/GraphImplInterface.h>

#include "torch/graph.h"

namespace metalops {
namespace {

// PyTorch names a pool by two numbers, of which one is zero. Those that we hand out have the first.
Allocator::Pool to_pool(c10::MempoolId_t id) {
  return id.first ? id.first : ~id.second;
}

class AcceleratorGraph final : public at::GraphImplInterface {
 public:
  explicit AcceleratorGraph(const at::GraphImplArgs&) {}

  // Every mode is served alike: only the capturing thread is restricted.
  void capture_begin(c10::MempoolId_t pool, at::GraphCaptureMode) override {
    TORCH_CHECK(!graph_, "metalops: this graph already has a capture; call reset() first");
    pool_ = pool.first || pool.second ? pool : c10::MempoolId_t{Graph::new_pool(), 0};
    auto graph = std::make_unique<Graph>(/*shows_in_streams=*/true);
    graph->begin_capture(to_pool(pool_));
    graph_ = std::move(graph);
  }

  void capture_end() override { captured().end_capture(); }
  // The first replay does that work.
  void instantiate() override { captured(); }
  void replay() override { captured().replay(); }
  void reset() override { graph_.reset(); }

  c10::MempoolId_t pool() const override {
    captured();
    return pool_;
  }

  void enable_debug_mode() override {}
  void debug_dump(const std::string&) override {
    TORCH_CHECK_NOT_IMPLEMENTED(false, "metalops cannot dump a graph; profile the work that it captures");
  }

 private:
  Graph& captured() const {
    TORCH_CHECK(graph_, "metalops: this graph has captured nothing");
    return *graph_;
  }

  std::unique_ptr<Graph> graph_;
  c10::MempoolId_t pool_;
};

}  // namespace
}  // namespace metalops

namespace at {
REGISTER_GRAPH_IMPL(METALOPS, metalops::AcceleratorGraph)
}
#endif
