// A device's ordered work: batches commands into submissions, places barriers, and stages host data.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "gpu/gpu.h"
#include "runtime/hazards.h"
#include "runtime/ring.h"

namespace metalops {

class Capture;

// A place in a buffer.
struct Location {
  const gpu::Buffer& buffer;
  size_t offset;

  Access access(size_t size, bool writes) const {
    return {buffer.address + offset, buffer.address + offset + size, writes};
  }
};

struct Command {
  const gpu::Pipeline& pipeline;
  const std::string& name;
  std::span<const std::byte> arguments;
  std::span<const Access> accesses;
  gpu::Grid grid;
};

class Stream {
 public:
  struct Counters {
    std::atomic<uint64_t> dispatches, barriers, submissions;
  };
  struct Timing {
    std::string kernel;
    double microseconds;
  };

  Stream(gpu::Device& gpu, const gpu::Properties& properties);

  // Arguments past the device's limit travel in memory, and the kernel gets their address.
  void dispatch(const Command& command);
  void copy(Location to, Location from, size_t size);
  // Returns once `from` may be changed or freed.
  void upload(Location to, const void* from, size_t size);
  void download(void* to, Location from, size_t size);

  // Submits what has been recorded. The ticket completes after all the work so far.
  gpu::Ticket flush();
  bool is_complete(gpu::Ticket ticket) { return gpu_.completed() >= ticket; }
  // Waits, then raises any fault that a kernel has reported.
  void wait(gpu::Ticket ticket);
  void synchronize() { wait(flush()); }
  // These leave faults for the next synchronisation.
  void await(gpu::Ticket ticket);
  void drain() { await(flush()); }

  // The word that a kernel sets to report `fault`.
  gpu::Address fault_flag(const Fault& fault);

  // Between these calls, the commands of the capture's thread go to it instead of running, and that thread
  // may neither wait nor transfer. Other threads work as usual.
  void begin_capture(Capture& capture);
  void end_capture();
  // This thread's, or null.
  Capture* capture();
  // Submits a capture that has ended.
  gpu::Ticket replay(Capture& capture);

  // Between these calls, kernels run one at a time and the GPU times each.
  void start_timing();
  std::vector<Timing> stop_timing();

  Counters counters{};

 private:
  void order(std::span<const Access> accesses);
  void submit_if_due(std::span<const Access> accesses);
  gpu::Ticket submit(const gpu::Recording* recording);
  void limit_in_flight(gpu::Ticket in_flight);
  void refuse_in_capture(const char* action);
  void time_from_here();
  void time_to_here(const std::string& name);
  size_t take(Ring& ring, size_t size);
  void raise_fault();
  void collect_timings();

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  std::recursive_mutex mutex_;
  Hazards hazards_;
  Ring staging_, arguments_;
  Capture* capture_ = nullptr;

  gpu::Ticket submitted_ = 0;
  size_t pending_commands_ = 0, pending_bytes_ = 0;

  std::unique_ptr<gpu::Buffer> fault_flags_;
  std::vector<const Fault*> faults_;

  std::optional<std::vector<Timing>> timings_;
  uint32_t timestamps_ = 0;
};

}  // namespace metalops
