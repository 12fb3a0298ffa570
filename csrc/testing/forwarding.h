// A device that passes each call on to another, for the stand-ins that change a few.
#pragma once

#include "gpu/gpu.h"

namespace metalops::gpu {

class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(std::unique_ptr<Device> inner) : inner_(std::move(inner)) {}

  std::unique_ptr<Buffer> create_buffer(size_t size, Memory memory) override {
    return inner_->create_buffer(size, memory);
  }
  std::unique_ptr<Pipeline> create_pipeline(std::string_view code, uint32_t group_size,
                                            std::string* saved) override {
    return inner_->create_pipeline(code, group_size, saved);
  }

  uint64_t free_memory() override { return inner().free_memory(); }
  void dispatch(const Pipeline& pipeline, std::span<const std::byte> arguments, Grid grid) override {
    inner().dispatch(pipeline, arguments, grid);
  }
  void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
            size_t size) override {
    inner().copy(to, to_offset, from, from_offset, size);
  }
  void barrier() override { inner().barrier(); }
  void timestamp(uint32_t slot) override { inner().timestamp(slot); }
  std::unique_ptr<Recording> record(std::function<void()> issue) override { return inner().record(issue); }
  SubmissionId submit(const Recording* recording) override { return inner().submit(recording); }
  SubmissionId completed() override { return inner().completed(); }
  bool wait(SubmissionId submission, std::chrono::nanoseconds timeout) override {
    return inner().wait(submission, timeout);
  }
  std::vector<double> read_timestamps(uint32_t count) override { return inner().read_timestamps(count); }

 protected:
  // Before each call but the two that create.
  virtual void on_call() {}

 private:
  Device& inner() {
    on_call();
    return *inner_;
  }

  const std::unique_ptr<Device> inner_;
};

template <class StandIn>
struct ForwardingAdapter final : Adapter {
  explicit ForwardingAdapter(std::unique_ptr<Adapter> adapter) : inner(std::move(adapter)) {
    properties = inner->properties;
  }
  std::unique_ptr<Device> open() const override { return std::make_unique<StandIn>(inner->open()); }

  const std::unique_ptr<Adapter> inner;
};

}  // namespace metalops::gpu
