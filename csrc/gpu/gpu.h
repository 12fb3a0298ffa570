// The interface that each back end implements. It knows nothing of tensors.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/properties.h"

namespace metalops::gpu {

// Numbers a device's submissions, from 1. They complete in order.
using SubmissionId = uint64_t;

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The driver cannot run this code, and never will.
struct CompileError : Error {
  using Error::Error;
};

enum class Memory {
  Device,     // fastest for kernels; mapped only on an integrated GPU
  Host,       // mapped, and fast for the host to read and write
  Arguments,  // mapped for writing, and near the GPU where there is such memory
};

struct Buffer {
  virtual ~Buffer() = default;
  Address address = 0;
  std::byte* host = nullptr;
  size_t size = 0;
  Memory memory = Memory::Device;
  bool is_cached = false;  // for the host, which otherwise writes it at full speed but reads it very slowly
};

struct Pipeline {
  virtual ~Pipeline() = default;
  uint64_t spills = 0;  // of registers to memory, if the driver tells
};

// Commands that can run many times. It must outlive the submissions that run it.
struct Recording {
  virtual ~Recording() = default;
};

struct Grid {
  uint32_t x, y;
};

// One queue of work. Only `completed`, `wait`, `free_memory`, the two `create` calls and a buffer's
// destructor may run beside other calls. A device that has failed or is lost throws an Error.
class Device {
 public:
  static constexpr uint32_t kTimestamps = 4096;

  virtual ~Device() = default;

  // Null when memory has run out.
  virtual std::unique_ptr<Buffer> create_buffer(size_t size, Memory memory) = 0;
  // Bytes that could still be allocated; all of them, if the driver doesn't tell.
  virtual uint64_t free_memory() = 0;
  // The entry point is called `run`. Its subgroups are of the size that `Properties::subgroup_size_in` gives.
  // A driver may fill an empty `saved` with what lets it create the same pipeline faster, given that again.
  virtual std::unique_ptr<Pipeline> create_pipeline(std::string_view code, uint32_t group_size,
                                                    std::string* saved = nullptr) = 0;

  // Recorded commands may overlap each other, across submissions too, unless a barrier parts them.
  virtual void dispatch(const Pipeline& pipeline, std::span<const std::byte> arguments, Grid grid) = 0;
  virtual void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
                    size_t size) = 0;
  virtual void barrier() = 0;
  // Notes the time at which all earlier commands have finished.
  virtual void timestamp(uint32_t slot) = 0;

  // The dispatches, copies and barriers that `issue` makes, set aside instead of run. A back end may call it
  // once now, or keep it and call it for each submission.
  virtual std::unique_ptr<Recording> record(std::function<void()> issue) = 0;

  // Submits the commands so far, followed by those of `recording`.
  virtual SubmissionId submit(const Recording* recording = nullptr) = 0;
  virtual SubmissionId completed() = 0;
  // False if the time ran out. Otherwise the host now sees what that submission wrote to mapped memory.
  virtual bool wait(SubmissionId submission, std::chrono::nanoseconds timeout) = 0;
  // Nanoseconds in the first `count` slots, whose submissions must have completed. All calls count from one
  // origin.
  virtual std::vector<double> read_timestamps(uint32_t count) = 0;
};

// A GPU that a driver lists.
struct Adapter {
  virtual ~Adapter() = default;
  virtual std::unique_ptr<Device> open() const = 0;
  Properties properties;
  std::string refusal;  // unless it is empty, it names the GPU and says why that cannot be opened
};

struct Adapters {
  std::vector<std::unique_ptr<Adapter>> usable;  // best first
  std::vector<std::string> refusals;
};

// The GPUs of a back end. With none usable, throws an Error that says what to install.
Adapters find_adapters(std::string_view backend);

}  // namespace metalops::gpu
