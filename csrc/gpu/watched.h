// Makes a device's failure last. After one, a driver may report work as complete that never ran.
#pragma once

#include <atomic>

#include "gpu/gpu.h"

namespace metalops::gpu {

class Watched final : public Device {
 public:
  explicit Watched(std::unique_ptr<Device> inner) : inner_(std::move(inner)) {}

  bool is_lost() const { return cause_; }

  // These two may fail and leave the device sound.
  std::unique_ptr<Buffer> create_buffer(size_t size, Memory memory) override {
    require_sound();
    return inner_->create_buffer(size, memory);
  }
  std::unique_ptr<Pipeline> create_pipeline(std::string_view code, uint32_t group_size,
                                            std::string* saved) override {
    require_sound();
    return inner_->create_pipeline(code, group_size, saved);
  }

  uint64_t free_memory() override { return watch(&Device::free_memory); }
  void dispatch(const Pipeline& pipeline, std::span<const std::byte> arguments, Grid grid) override {
    watch(&Device::dispatch, pipeline, arguments, grid);
  }
  void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
            size_t size) override {
    watch(&Device::copy, to, to_offset, from, from_offset, size);
  }
  void barrier() override { watch(&Device::barrier); }
  void timestamp(uint32_t slot) override { watch(&Device::timestamp, slot); }
  std::unique_ptr<Recording> record(std::function<void()> issue) override {
    return watch(&Device::record, issue);
  }
  SubmissionId submit(const Recording* recording) override { return watch(&Device::submit, recording); }
  SubmissionId completed() override { return watch(&Device::completed); }
  bool wait(SubmissionId submission, std::chrono::nanoseconds timeout) override {
    return watch(&Device::wait, submission, timeout);
  }
  std::vector<double> read_timestamps(uint32_t count) override {
    return watch(&Device::read_timestamps, count);
  }

 private:
  template <class Result, class... Parameters, class... Arguments>
  Result watch(Result (Device::*call)(Parameters...), Arguments&... arguments) {
    require_sound();
    try {
      return (*inner_.*call)(arguments...);
    } catch (const Error& error) {
      lose(error.what());
    }
  }

  void require_sound() {
    if (cause_) lose({});
  }

  [[noreturn]] void lose(std::string cause) {
    if (!cause_) cause_ = new std::string(std::move(cause));
    throw Error(
        "the metalops device was lost, and its tensors with it. Restart the process to use it again. If the "
        "screen froze first, the system's GPU watchdog has probably ended a kernel that ran for too long: "
        "use "
        "smaller sizes or a GPU that drives no screen, or raise the watchdog's limit, as docs/gpus.md shows. "
        "The cause: " +
        *cause_);
  }

  const std::unique_ptr<Device> inner_;
  std::atomic<const std::string*> cause_ = nullptr;  // never freed, like the device
};

}  // namespace metalops::gpu
