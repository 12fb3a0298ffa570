// The GPU interface on one Metal queue. A command buffer is one concurrent compute pass. Metal tracks no
// hazards: memory barriers order the commands within a pass, and a fence orders the passes.
#include <utility>

#include "gpu/metal/adapter.h"
#include "gpu/metal/progress.h"
#include "gpu/metal/residency.h"
#include "gpu/metal/watchdog.h"

namespace metalops::gpu::metal {
namespace {

// Copies are a kernel. On macOS a blit takes only multiples of four bytes, and it would need a pass of its
// own. The sizes have not been measured.
constexpr uint32_t kCopyGroupSize = 256;
constexpr uint64_t kCopyGroupBytes = 16 * kCopyGroupSize;
constexpr uint64_t kMaxCopyBytes = uint64_t{1} << 30;
constexpr std::string_view kCopyKernel = R"(#include <metal_stdlib>
using namespace metal;
struct Copy { ulong to; ulong from; ulong size; };
[[kernel]] void run(uint3 thread_id [[thread_position_in_grid]], Copy constant* copy [[buffer(0)]])
{
    ulong start = ulong(thread_id.x) * 16;
    ulong end = min(start + 16, copy->size);
    if ((copy->to | copy->from) % 4 == 0 && end == start + 16) {
        *(packed_uint4 device*)(copy->to + start) = *(packed_uint4 device*)(copy->from + start);
        return;
    }
    for (ulong at = start; at < end; at++) *(uchar device*)(copy->to + at) = *(uchar device*)(copy->from + at);
}
)";

class MetalBuffer final : public Buffer {
 public:
  MetalBuffer(Owned<MTL::Buffer> handle, Residency& residency)
      : handle_(std::move(handle)), residency_(residency) {
    residency_.add(handle_.get());
  }

  ~MetalBuffer() override {
    const Pool pool;
    residency_.remove(handle_.get());
    handle_.reset();
  }

 private:
  Owned<MTL::Buffer> handle_;
  Residency& residency_;
};

// A command buffer runs only once, so a recording is encoded again each time.
struct MetalRecording final : Recording {
  std::function<void()> issue;
};

class MetalDevice final : public Device {
 public:
  explicit MetalDevice(const MetalAdapter& adapter)
      : adapter_(adapter),
        queue_(created(adapter.device->newCommandQueue(), "create a queue")),
        fence_(created(adapter.device->newFence(), "create a fence")),
        residency_(adapter.device.get(), queue_.get()),
        copy_(adapter.create_pipeline(kCopyKernel, kCopyGroupSize)) {}

  ~MetalDevice() override {
    if (encoder_) commit({});
    progress_->wait_until_idle();
  }

  std::unique_ptr<Buffer> create_buffer(size_t size, Memory memory) override {
    // Metal itself would overcommit, and then fail a command buffer.
    if (size > adapter_.properties.max_allocation || size > free_memory()) return nullptr;
    const Pool pool;
    const auto handle = NS::TransferPtr(adapter_.device->newBuffer(
        size, MTL::ResourceStorageModeShared | MTL::ResourceHazardTrackingModeUntracked));
    if (!handle) return nullptr;
    auto buffer = std::make_unique<MetalBuffer>(handle, residency_);
    buffer->address = handle->gpuAddress();
    buffer->size = size;
    buffer->memory = memory;
    buffer->host = static_cast<std::byte*>(handle->contents());
    buffer->is_cached = true;
    return buffer;
  }

  uint64_t free_memory() override {
    const uint64_t total = adapter_.properties.total_memory;
    return total - std::min<uint64_t>(total, adapter_.device->currentAllocatedSize());
  }

  // The system keeps its own cache of what it has compiled.
  std::unique_ptr<Pipeline> create_pipeline(std::string_view code, uint32_t group_size,
                                            std::string*) override {
    return adapter_.create_pipeline(code, group_size);
  }

  void dispatch(const Pipeline& pipeline, std::span<const std::byte> arguments, Grid grid) override {
    const auto& kernel = static_cast<const MetalPipeline&>(pipeline);
    if (!encoder_) begin_pass();
    encoder_->setComputePipelineState(kernel.state.get());
    encoder_->setBytes(arguments.data(), arguments.size(), 0);
    encoder_->dispatchThreadgroups(MTL::Size(grid.x, grid.y, 1), MTL::Size(kernel.group_size, 1, 1));
  }

  void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
            size_t size) override {
    for (uint64_t done = 0; done < size; done += kMaxCopyBytes) {
      dispatch_copy(to.address + to_offset + done, from.address + from_offset + done,
                    std::min<uint64_t>(size - done, kMaxCopyBytes));
    }
  }

  void barrier() override {
    if (encoder_) encoder_->memoryBarrier(MTL::BarrierScopeBuffers);
  }

  // Apple's GPUs tell the time only between passes.
  void timestamp(uint32_t slot) override {
    commit({.timestamp = slot});
    has_unsubmitted_timestamp_ = true;
  }

  std::unique_ptr<Recording> record(std::function<void()> issue) override {
    auto recording = std::make_unique<MetalRecording>();
    recording->issue = std::move(issue);
    return recording;
  }

  SubmissionId submit(const Recording* recording) override {
    progress_->completed();  // throws if the device has failed
    if (recording) static_cast<const MetalRecording*>(recording)->issue();
    if (!encoder_ && !has_unsubmitted_timestamp_) return submitted_;
    commit({.submission = submitted_ + 1});
    has_unsubmitted_timestamp_ = false;
    return ++submitted_;
  }

  SubmissionId completed() override { return progress_->completed(); }
  bool wait(SubmissionId submission, std::chrono::nanoseconds timeout) override {
    return progress_->wait(submission, timeout);
  }
  std::vector<double> read_timestamps(uint32_t count) override { return progress_->timestamps(count); }

 private:
  void dispatch_copy(Address to, Address from, uint64_t size) {
    const uint64_t arguments[] = {to, from, size};
    const uint32_t groups = std::max<uint64_t>(1, (size + kCopyGroupBytes - 1) / kCopyGroupBytes);
    dispatch(*copy_, std::as_bytes(std::span(arguments)), {groups, 1});
  }

  void begin_pass() {
    const Pool pool;
    commands_ = NS::RetainPtr(queue_->commandBuffer());
    if (commands_) encoder_ = NS::RetainPtr(commands_->computeCommandEncoder(MTL::DispatchTypeConcurrent));
    if (!encoder_) throw Error("metalops: Metal failed to create a command buffer");
    if (std::exchange(fence_is_in_use_, true)) encoder_->waitForFence(fence_.get());
  }

  void commit(Progress::Batch purpose) {
    // Copying nothing keeps the pass from being empty, which would never reach the GPU or its clock.
    if (!encoder_) dispatch_copy(0, 0, 0);
    const Pool pool;
    encoder_->updateFence(fence_.get());
    encoder_->endEncoding();
    encoder_.reset();
    // A handler hears of failure too, where an event would never be signalled.
    const MTL::HandlerFunction report = [progress = progress_,
                                         batch = progress_->start(purpose)](MTL::CommandBuffer* done) {
      const Pool handler_pool;
      std::optional<std::string> failure;
      if (done->status() == MTL::CommandBufferStatusError) failure = explain_failure(done->error());
      progress->finish(batch, done->GPUEndTime(), std::move(failure));
    };
    commands_->addCompletedHandler(report);
    residency_.commit(commands_.get());
    commands_.reset();
  }

  const MetalAdapter& adapter_;
  const Owned<MTL::CommandQueue> queue_;
  const Owned<MTL::Fence> fence_;
  Residency residency_;
  const std::unique_ptr<MetalPipeline> copy_;
  // Shared with the handlers, the last of which may still be returning when the device is destroyed.
  const std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();

  Owned<MTL::CommandBuffer> commands_;
  Owned<MTL::ComputeCommandEncoder> encoder_;
  bool fence_is_in_use_ = false;
  bool has_unsubmitted_timestamp_ = false;
  SubmissionId submitted_ = 0;
};

}  // namespace

std::unique_ptr<Device> MetalAdapter::open() const {
  const Pool pool;
  return std::make_unique<MetalDevice>(*this);
}

}  // namespace metalops::gpu::metal
