// The GPU interface on one Vulkan queue. A timeline semaphore counts the submissions.
#include <c10/util/ScopeExit.h>

#include <chrono>
#include <deque>
#include <utility>

#include "gpu/vulkan/adapter.h"
#include "gpu/vulkan/spills.h"

namespace metalops::gpu::vulkan {
namespace {

// How long a wait polls before it sleeps. Not measured against other values.
constexpr std::chrono::milliseconds kMaxSpin{2};
constexpr VkPipelineStageFlags kStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

struct VulkanBuffer final : Buffer {
  Owned<VkDeviceMemory> allocation;
  Owned<VkBuffer> handle;
};

struct VulkanPipeline final : Pipeline {
  Owned<VkPipeline> handle;
};

struct Batch {
  Owned<VkCommandPool> pool;
  VkCommandBuffer commands = nullptr;
  SubmissionId submission = 0;
};

struct VulkanRecording final : Recording {
  Batch batch;
};

class VulkanDevice final : public Device {
 public:
  explicit VulkanDevice(const VulkanAdapter& adapter) : adapter_(adapter), device_(adapter.create_device()) {
    vk_.GetDeviceQueue(device_.get(), adapter.queue_family, 0, &queue_);
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, adapter.properties.max_argument_bytes};
    layout_ = create(vk_.CreatePipelineLayout, vk_.DestroyPipelineLayout,
                     {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                      .pushConstantRangeCount = 1,
                      .pPushConstantRanges = &range});
    const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                             .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    timeline_ = create(vk_.CreateSemaphore, vk_.DestroySemaphore,
                       {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &timeline});
    timestamps_ = create(vk_.CreateQueryPool, vk_.DestroyQueryPool,
                         {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                          .queryType = VK_QUERY_TYPE_TIMESTAMP,
                          .queryCount = kTimestamps});
  }

  ~VulkanDevice() override { vk_.DeviceWaitIdle(device_.get()); }

  std::unique_ptr<Buffer> create_buffer(size_t size, Memory memory) override {
    auto buffer = std::make_unique<VulkanBuffer>();
    buffer->size = size;
    buffer->memory = memory;
    buffer->handle =
        create(vk_.CreateBuffer, vk_.DestroyBuffer,
               {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                .size = size,
                .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT});
    VkMemoryRequirements needs;
    vk_.GetBufferMemoryRequirements(device_.get(), buffer->handle.get(), &needs);
    const Kind kind = adapter_.properties.kind;
    const std::vector<uint32_t> types = adapter_.heaps.types_for(memory, kind, needs.memoryTypeBits);
    auto type = types.begin();
    while (type != types.end() && !(buffer->allocation = allocate(needs.size, *type))) ++type;
    if (!buffer->allocation) return nullptr;

    VkDeviceMemory allocation = buffer->allocation.get();
    check(vk_.BindBufferMemory(device_.get(), buffer->handle.get(), allocation, 0), "bind memory");
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer->handle.get()};
    buffer->address = vk_.GetBufferDeviceAddress(device_.get(), &info);
    if ((memory != Memory::Device || kind == Kind::Integrated) && adapter_.heaps.has(*type, Heaps::kMapped)) {
      void* host;
      check(vk_.MapMemory(device_.get(), allocation, 0, VK_WHOLE_SIZE, 0, &host), "map memory");
      buffer->host = static_cast<std::byte*>(host);
      buffer->is_cached = adapter_.heaps.has(*type, Heaps::kCached);
    }
    return buffer;
  }

  uint64_t free_memory() override { return adapter_.free_memory(); }

  std::unique_ptr<Pipeline> create_pipeline(std::string_view code, uint32_t group_size,
                                            std::string* saved) override {
    const std::vector<uint32_t> words = with_strict_floats(code, adapter_.float_controls);
    if (!adapter_.properties.float16 && computes_in_float16(words))
      throw CompileError("metalops: " + adapter_.properties.name + " cannot compute in `half`; use `float`");
    const auto module = create(vk_.CreateShaderModule, vk_.DestroyShaderModule,
                               {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                .codeSize = words.size() * 4,
                                .pCode = words.data()});
    VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                     .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                               .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                               .module = module.get(),
                                               .pName = "main"},  // Slang's name for any lone entry point
                                     .layout = layout_.get()};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = adapter_.properties.subgroup_size_in(group_size)};
    if (adapter_.takes_subgroup_size) info.stage.pNext = &subgroups;
    if (group_size % subgroups.requiredSubgroupSize == 0)
      info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    if (adapter_.properties.reports_spills) info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    const auto cache = create(vk_.CreatePipelineCache, vk_.DestroyPipelineCache,
                              {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                               .initialDataSize = saved ? saved->size() : 0,
                               .pInitialData = saved ? saved->data() : nullptr});
    VkPipeline handle;
    const VkResult result =
        vk_.CreateComputePipelines(device_.get(), cache.get(), 1, &info, nullptr, &handle);
    if (result == VK_ERROR_UNKNOWN) throw CompileError("metalops: the driver's compiler failed");
    check(result, "create a pipeline");
    auto pipeline = std::make_unique<VulkanPipeline>();
    pipeline->handle = own(handle, vk_.DestroyPipeline);
    if (adapter_.properties.reports_spills) pipeline->spills = count_spills(device_.get(), handle);
    if (saved && saved->empty()) *saved = contents_of(cache.get());
    return pipeline;
  }

  void dispatch(const Pipeline& pipeline, std::span<const std::byte> arguments, Grid grid) override {
    VkCommandBuffer commands = recording();
    VkPipeline handle = static_cast<const VulkanPipeline&>(pipeline).handle.get();
    if (std::exchange(bound_, handle) != handle) {
      vk_.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, handle);
    }
    vk_.CmdPushConstants(commands, layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, arguments.size(),
                         arguments.data());
    vk_.CmdDispatch(commands, grid.x, grid.y, 1);
  }

  void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
            size_t size) override {
    const VkBufferCopy region{from_offset, to_offset, size};
    vk_.CmdCopyBuffer(recording(), static_cast<const VulkanBuffer&>(from).handle.get(),
                      static_cast<const VulkanBuffer&>(to).handle.get(), 1, &region);
  }

  void barrier() override { publish_writes(kStages, kReads | kWrites); }

  void timestamp(uint32_t slot) override {
    vk_.CmdResetQueryPool(recording(), timestamps_.get(), slot, 1);
    vk_.CmdWriteTimestamp(recording(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_.get(), slot);
  }

  std::unique_ptr<Recording> record(std::function<void()> issue) override {
    auto recorded = std::make_unique<VulkanRecording>();
    Batch pending = std::exchange(open_, new_batch());
    const auto resume = c10::make_scope_exit([&] {
      open_ = std::move(pending);
      bound_ = nullptr;
    });
    begin(VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    issue();
    recorded->batch = close();
    return recorded;
  }

  SubmissionId submit(const Recording* recorded) override {
    const SubmissionId submission = submitted_ + 1;
    VkCommandBuffer commands[2];
    uint32_t count = 0;
    if (open_.commands) {
      Batch& batch = in_flight_.emplace_back(close());
      batch.submission = submission;
      commands[count++] = batch.commands;
    }
    if (recorded) commands[count++] = static_cast<const VulkanRecording*>(recorded)->batch.commands;
    if (count == 0) return submitted_;
    const VkTimelineSemaphoreSubmitInfo signal{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .signalSemaphoreValueCount = 1,
                                               .pSignalSemaphoreValues = &submission};
    VkSemaphore timeline = timeline_.get();
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &signal,
                            .commandBufferCount = count,
                            .pCommandBuffers = commands,
                            .signalSemaphoreCount = 1,
                            .pSignalSemaphores = &timeline};
    check(vk_.QueueSubmit(queue_, 1, &info, nullptr), "submit work");
    return ++submitted_;
  }

  SubmissionId completed() override {
    SubmissionId submission;
    check(vk_.GetSemaphoreCounterValue(device_.get(), timeline_.get(), &submission), "poll the device");
    return submission;
  }

  bool wait(SubmissionId submission, std::chrono::nanoseconds timeout) override {
    // Waking from a driver's wait takes longer than most waits last. A software driver needs the core.
    const auto spin_until = std::chrono::steady_clock::now() + kMaxSpin;
    while (adapter_.properties.kind != Kind::Software && std::chrono::steady_clock::now() < spin_until) {
      if (completed() >= submission) return true;
    }
    VkSemaphore timeline = timeline_.get();
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = &timeline,
                                   .pValues = &submission};
    const VkResult result = vk_.WaitSemaphores(device_.get(), &info, timeout.count());
    if (result != VK_TIMEOUT) check(result, "wait for the device");
    return result != VK_TIMEOUT;
  }

  std::vector<double> read_timestamps(uint32_t count) override {
    std::vector<uint64_t> ticks(count);
    check(vk_.GetQueryPoolResults(device_.get(), timestamps_.get(), 0, count, count * 8, ticks.data(), 8,
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read timestamps");
    if (!first_tick_) first_tick_ = ticks[0];
    std::vector<double> times;
    for (const uint64_t tick : ticks) times.push_back(double(tick - first_tick_) * adapter_.timestamp_period);
    return times;
  }

 private:
  template <class Handle>
  Owned<Handle> own(Handle handle, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) const {
    return {handle, [device = device_.get(), destroy](Handle owned) { destroy(device, owned, nullptr); }};
  }

  template <class Info, class Handle>
  Owned<Handle> create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                       void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                       const Info& info) const {
    Handle handle;
    check(make(device_.get(), &info, nullptr, &handle), "create an object");
    return own(handle, destroy);
  }

  // Empty if it is no more than its header.
  std::string contents_of(VkPipelineCache cache) const {
    size_t size = 0;
    vk_.GetPipelineCacheData(device_.get(), cache, &size, nullptr);
    std::string bytes(size, 0);
    const bool is_whole = vk_.GetPipelineCacheData(device_.get(), cache, &size, bytes.data()) == VK_SUCCESS;
    return is_whole && size > sizeof(VkPipelineCacheHeaderVersionOne) ? bytes.substr(0, size) : "";
  }

  // Null if the type's heap is full.
  Owned<VkDeviceMemory> allocate(size_t size, uint32_t type) const {
    const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressable, size, type};
    VkDeviceMemory memory;
    const VkResult result = vk_.AllocateMemory(device_.get(), &info, nullptr, &memory);
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY) return nullptr;
    check(result, "allocate memory");
    return own(memory, vk_.FreeMemory);
  }

  VkCommandBuffer recording() {
    if (open_.commands) return open_.commands;
    if (!in_flight_.empty() && in_flight_.front().submission <= completed()) {
      open_ = std::move(in_flight_.front());
      in_flight_.pop_front();
      check(vk_.ResetCommandPool(device_.get(), open_.pool.get(), 0), "reuse a command buffer");
    } else {
      open_ = new_batch();
    }
    begin(VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    return open_.commands;
  }

  Batch new_batch() const {
    Batch batch{create(
        vk_.CreateCommandPool, vk_.DestroyCommandPool,
        {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = adapter_.queue_family})};
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = batch.pool.get(),
                                           .commandBufferCount = 1};
    check(vk_.AllocateCommandBuffers(device_.get(), &info, &batch.commands), "create a command buffer");
    return batch;
  }

  void begin(VkCommandBufferUsageFlags usage) {
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage};
    check(vk_.BeginCommandBuffer(open_.commands, &info), "record commands");
    bound_ = nullptr;
  }

  Batch close() {
    publish_writes(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    Batch batch = std::exchange(open_, {});
    check(vk_.EndCommandBuffer(batch.commands), "record commands");
    return batch;
  }

  void publish_writes(VkPipelineStageFlags stages, VkAccessFlags accesses) {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites, accesses};
    vk_.CmdPipelineBarrier(recording(), kStages, stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  }

  const Api& vk_ = vk();
  const VulkanAdapter& adapter_;
  Owned<VkDevice> device_;
  VkQueue queue_ = nullptr;
  Owned<VkPipelineLayout> layout_;
  Owned<VkSemaphore> timeline_;
  Owned<VkQueryPool> timestamps_;
  Batch open_;
  std::deque<Batch> in_flight_;
  VkPipeline bound_ = nullptr;
  SubmissionId submitted_ = 0;
  uint64_t first_tick_ = 0;
};

}  // namespace

std::unique_ptr<Device> VulkanAdapter::open() const {
  return std::make_unique<VulkanDevice>(*this);
}

}  // namespace metalops::gpu::vulkan
