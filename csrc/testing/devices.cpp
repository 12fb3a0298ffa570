#include "testing/devices.h"

#include <ATen/core/CachingHostAllocator.h>

#include <atomic>
#include <cstdlib>

#include "gpu/gpu.h"
#include "runtime/settings.h"

namespace metalops {
namespace {

using namespace gpu;

// Takes away what Apple's GPUs lack.
void limit_to_metal(Properties& p) {
  p.float64 = p.atomic_int64 = p.matrix_float16 = p.matrix_bfloat16 = false;
  p.shared_memory = std::min(p.shared_memory, 32u << 10);
  p.max_group_size = std::min(p.max_group_size, 1024u);
}

bool losable = false;
std::atomic<int64_t> calls_left = -1;

// Fails once and then goes on, as a driver may that reports lost work as complete.
class LosableDevice final : public gpu::Device {
 public:
  explicit LosableDevice(std::unique_ptr<gpu::Device> inner) : inner_(std::move(inner)) {}

  // A failure of these two is not a loss.
  std::unique_ptr<Buffer> create_buffer(size_t size, Memory memory) override {
    return inner_->create_buffer(size, memory);
  }
  std::unique_ptr<Pipeline> create_pipeline(std::string_view code, uint32_t group_size) override {
    return inner_->create_pipeline(code, group_size);
  }

  uint64_t free_memory() override { return counted().free_memory(); }
  void dispatch(const Pipeline& pipeline, std::span<const std::byte> arguments, Grid grid) override {
    counted().dispatch(pipeline, arguments, grid);
  }
  void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
            size_t size) override {
    counted().copy(to, to_offset, from, from_offset, size);
  }
  void barrier() override { counted().barrier(); }
  void timestamp(uint32_t slot) override { counted().timestamp(slot); }
  std::unique_ptr<Recording> record(std::function<void()> issue) override { return counted().record(issue); }
  SubmissionId submit(const Recording* recording) override { return counted().submit(recording); }
  SubmissionId completed() override { return counted().completed(); }
  bool wait(SubmissionId submission, std::chrono::nanoseconds timeout) override {
    return counted().wait(submission, timeout);
  }
  std::vector<double> read_timestamps(uint32_t count) override { return counted().read_timestamps(count); }

 private:
  gpu::Device& counted() {
    if (calls_left-- == 0) throw Error("a test asked for it");
    return *inner_;
  }

  const std::unique_ptr<gpu::Device> inner_;
};

struct LosableAdapter final : Adapter {
  explicit LosableAdapter(std::unique_ptr<Adapter> adapter) : inner(std::move(adapter)) {
    properties = inner->properties;
  }
  std::unique_ptr<gpu::Device> open() const override {
    return std::make_unique<LosableDevice>(inner->open());
  }

  const std::unique_ptr<Adapter> inner;
};

void adjust(std::unique_ptr<Adapter>& adapter) {
  // A variable, so that it reaches the processes that a test starts.
  if (std::getenv("_METALOPS_LIMIT_TO_METAL")) limit_to_metal(adapter->properties);
  if (losable) adapter = std::make_unique<LosableAdapter>(std::move(adapter));
}

}  // namespace

void bind_device_testing(pybind11::module_& testing) {
  settings().on_adapter = adjust;
  // PyTorch has no Python function for an accelerator's host statistics.
  testing.def("pinned_bytes_reserved",
              [] { return at::getHostAllocator(c10::kPrivateUse1)->get_stats().allocated_bytes.current; });
  // It must come before the devices are listed.
  testing.def("make_devices_losable", [] { losable = true; });
  // The call to the GPU interface after these many fails.
  testing.def("lose_device_after", [](int64_t calls) {
    if (!losable) throw std::logic_error("call make_devices_losable first");
    calls_left = calls;
  });
}

}  // namespace metalops
