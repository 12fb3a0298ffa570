// A device's ordered work: batches commands into submissions, places barriers, stages uploads and takes
// times.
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

  Location operator+(size_t bytes) const { return {buffer, offset + bytes}; }
  std::byte* host() const { return buffer.host + offset; }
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
  // A point in the work, and the time at which the GPU passed it.
  struct Time {
    uint32_t slot;
    gpu::Ticket ticket;
    std::optional<double> nanoseconds;
  };
  using Mark = std::shared_ptr<Time>;
  struct Span {
    std::string name;
    bool is_copy;
    uint64_t cause;
    Mark begin, end;
  };

  static constexpr size_t kStagingBytes = 32 << 20;
  // A staged transfer goes in pieces, so that the host's memcpy overlaps the GPU's copy.
  static constexpr size_t kPieceBytes = 4 << 20;

  Stream(gpu::Device& gpu, const gpu::Properties& properties);

  // Arguments past the device's limit travel in memory, and the kernel gets their address.
  void dispatch(const Command& command);
  void copy(Location to, Location from, size_t size);
  // Returns once `from` may be changed or freed.
  void upload(Location to, const void* from, size_t size);

  // Submits what has been recorded. The ticket completes after all the work so far.
  gpu::Ticket flush();
  gpu::Ticket completed() { return gpu_.completed(); }
  bool is_idle();
  // Waits, then raises any fault that a kernel has reported. Ctrl-C ends it, so its caller must hold no lock.
  void wait(gpu::Ticket ticket);
  void synchronize() { wait(flush()); }
  // These cannot be interrupted, and leave faults for the next synchronisation.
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
  void refuse_in_capture(const char* action);
  // Submits a capture that has ended.
  gpu::Ticket replay(Capture& capture);

  // Comes after all earlier commands, and before all later ones.
  Mark mark();
  // Waits for the mark. The origin is the device's own.
  double nanoseconds(const Mark& mark);

  // Until it is called with null, all streams run their commands one at a time and note a span for each.
  // `cause` is called on the thread that issues the command.
  static void trace_with(uint64_t (*cause)());
  std::vector<Span> take_spans();

  Counters counters{};

 private:
  void order(std::span<const Access> accesses);
  void submit_if_due(std::span<const Access> accesses);
  gpu::Ticket submit(const gpu::Recording* recording);
  void limit_in_flight(gpu::Ticket in_flight);
  template <class Issue>
  void traced(std::string_view name, bool is_copy, Issue issue);
  size_t take(Ring& ring, size_t size);
  void raise_fault();
  void read_times(size_t count);

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  std::recursive_mutex mutex_;
  Hazards hazards_;
  Ring staging_, arguments_;
  Capture* capture_ = nullptr;

  gpu::Ticket submitted_ = 0;
  size_t pending_commands_ = 0, pending_bytes_ = 0;
  std::chrono::steady_clock::time_point rest_until_;

  std::unique_ptr<gpu::Buffer> fault_flags_;
  std::vector<const Fault*> faults_;

  std::vector<Mark> marks_;  // by slot
  std::vector<Span> spans_;
};

}  // namespace metalops
