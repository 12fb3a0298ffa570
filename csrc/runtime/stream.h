// A device's ordered work, which any thread may add to. It holds the one lock over the queue, the staging
// rings, the fault flags and the timestamps, and hands a capturing thread's commands to its capture.
#pragma once

#include <mutex>

#include "runtime/backlog.h"
#include "runtime/faults.h"
#include "runtime/queue.h"
#include "runtime/staging.h"
#include "runtime/timing.h"

namespace metalops {

class Capture;

class Stream {
 public:
  // A staged transfer goes in pieces, so that the host's memcpy overlaps the GPU's copy. None of these sizes
  // was measured against others.
  static constexpr size_t kPieceBytes = 4 << 20;
  static constexpr size_t kUploadRingBytes = 32 << 20;
  static constexpr size_t kArgumentRingBytes = 2 << 20;

  Stream(gpu::Device& gpu, const gpu::Properties& properties);

  // A dear command runs in pieces. Far ahead of the device, these wait for it as `synchronize` does.
  // Commands behind a kernel that is being compiled are held back until it is, or until a submission.
  // Arguments past the device's limit travel in memory, and the kernel gets their address.
  // The command is left out if the kernel `unless_failed` cannot be compiled.
  void dispatch(const Dispatch& command, const Kernel* unless_failed = nullptr);
  // Runs only if the command's kernel cannot be compiled, and then with the one that `replacement` gives.
  void dispatch_if_failed(const Dispatch& command, std::function<const Kernel&()> replacement);
  void copy(Location to, Location from, size_t size);
  // Runs even while this thread is capturing.
  void copy_uncaptured(Location to, Location from, size_t size);
  // Returns once `from` may be changed or freed.
  void upload(Location to, const void* from, size_t size);
  // The word that a kernel sets to report `fault`.
  gpu::Address fault_flag(const Fault& fault);

  // Submits what has been recorded. The submission completes after all the work so far.
  gpu::SubmissionId submit();
  gpu::SubmissionId completed() { return queue_.completed(); }
  bool is_idle();
  // False only if no unfinished work touches these bytes.
  bool may_touch(const Access& bytes);
  // To wait is only to block. Without an argument, here and below, it is for all the work so far.
  void wait(gpu::SubmissionId submission) { queue_.wait(submission); }
  void wait() { wait(submit()); }
  // Tells the pace how long the work took. Ctrl-C ends it, so its caller must hold no lock.
  void wait_and_time(gpu::SubmissionId submission);
  // The same, and then raises any failure to compile, or any fault that a kernel has reported.
  void synchronize(gpu::SubmissionId submission);
  void synchronize() { synchronize(submit()); }

  // Between these calls, the commands of the capture's thread go to it instead of running, and that thread
  // may neither synchronize nor transfer. Other threads work as usual.
  void begin_capture(Capture& capture);
  void end_capture();
  // This thread's, or null.
  Capture* capture();
  void refuse_in_capture(const char* action);
  // Runs a capture that has ended: as one submission if that is short enough, or else command by command.
  gpu::SubmissionId replay(Capture& capture);

  // Comes after all earlier commands, and before all later ones.
  std::shared_ptr<Timestamp> timestamp();
  // Waits for it.
  double nanoseconds(const Timestamp& timestamp);
  std::vector<TraceEvent> take_trace();

  const Queue::Counters& counters();

 private:
  using Lock = std::unique_lock<std::recursive_mutex>;

  template <class Record>
  void in_pieces(Lock& lock, size_t parts, Cost cost, size_t fewest, Record record);
  template <class Choose>
  void dispatch_chosen(const Dispatch& command, Cost in_backlog, Choose choose);
  void issue(Lock& lock, const Dispatch& command);
  void keep_pace(Lock& lock);
  template <class Issue>
  void traced(std::string_view name, bool is_copy, Issue issue);

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  std::recursive_mutex mutex_;
  Backlog backlog_;
  Queue queue_;
  StagingRing uploads_, arguments_;
  FaultFlags faults_;
  TimestampPool timestamps_;
  std::vector<TraceEvent> trace_;
  Capture* capture_ = nullptr;
};

}  // namespace metalops
