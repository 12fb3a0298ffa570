#include "runtime/stream.h"

#include <c10/util/Exception.h>

#include <utility>

#include "runtime/capture.h"
#include "runtime/layout.h"
#include "runtime/settings.h"

namespace metalops {
namespace {

// A replay with more goes out in several submissions, however little they cost: one takes microseconds.
constexpr size_t kMaxCommandsInRecording = 8192;
// A longer upload waits for the compilers, rather than be copied into the backlog.
constexpr size_t kMaxHeldUpload = 16 << 10;

const char* name_of_copy(Location to, Location from) {
  const auto is_host = [](Location side) { return side.buffer.memory != gpu::Memory::Device; };
  return is_host(from) ? "Memcpy HtoD" : is_host(to) ? "Memcpy DtoH" : "Memcpy DtoD";
}

}  // namespace

Stream::Stream(gpu::Device& gpu, const gpu::Properties& properties)
    : gpu_(gpu),
      properties_(properties),
      backlog_(properties),
      queue_(gpu, properties),
      uploads_(gpu, queue_, kUploadRingBytes, gpu::Memory::Host),
      arguments_(gpu, queue_, kArgumentRingBytes, gpu::Memory::Arguments),
      faults_(gpu, queue_),
      timestamps_(gpu, queue_) {}

template <class Issue>
void Stream::traced(std::string_view name, bool is_copy, Issue issue) {
  const auto correlation_id = tracer.load();
  if (!correlation_id) return issue();
  auto begin = timestamp();
  issue();
  trace_.push_back({std::string(name), is_copy, correlation_id(), std::move(begin), timestamp()});
}

// Calls `record(first, count, cost)` for ranges of a command's parts that each fit a submission.
template <class Record>
void Stream::in_pieces(Lock& lock, size_t parts, Cost cost, size_t fewest, Record record) {
  const Cost of_part = cost * (1.0 / parts);
  for (size_t done = 0, count; done < parts; done += count) {
    count = queue_.pace.piece(parts - done, of_part, fewest);
    queue_.make_room(of_part * count);
    record(done, count, of_part * count);
    keep_pace(lock);
  }
}

void Stream::keep_pace(Lock& lock) {
  const gpu::SubmissionId overdue = queue_.pace.overdue();
  if (!overdue) return;
  // No other thread may come between the backlog's commands, and Ctrl-C must not lose one.
  if (backlog_.is_issuing()) {
    const bool blocks = completed() < overdue;
    queue_.wait(overdue);
    return queue_.pace.note_completed(overdue, blocks);
  }
  lock.unlock();
  wait_and_time(overdue);
  lock.lock();
}

void Stream::wait_and_time(gpu::SubmissionId submission) {
  const bool blocks = completed() < submission;
  queue_.wait(submission, settings().raise_if_interrupted);
  const std::lock_guard lock(mutex_);
  queue_.pace.note_completed(submission, blocks);
}

// `choose` gives the kernel to run, or null, and may wait for the command's own.
template <class Choose>
void Stream::dispatch_chosen(const Dispatch& command, Cost in_backlog, Choose choose) {
  Lock lock(mutex_);
  if (capture_ && capture()) {
    if (const Kernel* kernel = choose())
      capture_->dispatch({*kernel, command.arguments, command.accesses, command.groups, command.cost});
    return;
  }
  // The profiler must learn now which op a command belongs to.
  if ((backlog_.holds_back() || !command.kernel.is_ready) && backlog_.has_room_for(in_backlog) &&
      !tracer.load()) {
    completed();  // which raises if the device is lost
    return backlog_.add(&command.kernel, in_backlog,
                        [this, choose = std::move(choose), groups = command.groups, cost = command.cost,
                         arguments = std::vector(command.arguments.begin(), command.arguments.end()),
                         accesses = std::vector(command.accesses.begin(), command.accesses.end())]() mutable {
                          Lock again(mutex_);
                          if (const Kernel* kernel = choose())
                            issue(again, {*kernel, arguments, accesses, groups, cost});
                        });
  }
  backlog_.issue_all();
  if (const Kernel* kernel = choose())
    issue(lock, {*kernel, command.arguments, command.accesses, command.groups, command.cost});
}

void Stream::dispatch(const Dispatch& command, const Kernel* unless_failed) {
  dispatch_chosen(command, command.cost, [own = &command.kernel, unless_failed] {
    return unless_failed && unless_failed->wait().failure ? nullptr : own;
  });
}

// The backlog has counted the cost of the command that it would replace.
void Stream::dispatch_if_failed(const Dispatch& command, std::function<const Kernel&()> replacement) {
  dispatch_chosen(command, {}, [own = &command.kernel, replacement = std::move(replacement)] {
    return own->wait().failure ? &replacement() : nullptr;
  });
}

void Stream::issue(Lock& lock, const Dispatch& command) {
  const gpu::Pipeline& pipeline = command.kernel.require();
  ++queue_.counters.dispatches;
  // With fewer groups than units, a piece would take no less time.
  in_pieces(lock, command.groups, command.cost, properties_.compute_units,
            [&](size_t first, size_t count, Cost cost) {
              const gpu::Grid grid = command.select(first, count, properties_);
              std::span<const std::byte> arguments = command.arguments;
              gpu::Address address;
              if (arguments.size() > properties_.max_argument_bytes) {
                address = arguments_.stage(arguments).address();
                arguments = std::as_bytes(std::span(&address, 1));
              }
              queue_.begin_command(command.accesses);
              traced(command.kernel.name, false, [&] { gpu_.dispatch(pipeline, arguments, grid); });
              queue_.end_command(command.accesses, cost);
            });
}

void Stream::copy(Location to, Location from, size_t size) {
  Lock lock(mutex_);
  if (capture()) return capture_->copy(to, from, size);
  backlog_.issue_all();
  const size_t parts = ceil_div(size, kPieceBytes);
  in_pieces(lock, parts, Cost::of_copy(size), 1, [&](size_t first, size_t count, Cost) {
    const size_t done = first * kPieceBytes;
    copy_uncaptured(to + done, from + done, std::min(count * kPieceBytes, size - done));
  });
}

void Stream::copy_uncaptured(Location to, Location from, size_t size) {
  const std::lock_guard lock(mutex_);
  backlog_.issue_all();
  const Access accesses[] = {to.access(size, true), from.access(size, false)};
  queue_.begin_command(accesses);
  traced(name_of_copy(to, from), true,
         [&] { gpu_.copy(to.buffer, to.offset, from.buffer, from.offset, size); });
  queue_.end_command(accesses, Cost::of_copy(size));
}

void Stream::upload(Location to, const void* from, size_t size) {
  const std::lock_guard lock(mutex_);
  if (backlog_.holds_back() && size <= kMaxHeldUpload) {
    const std::string bytes(static_cast<const char*>(from), size);
    return backlog_.add(nullptr, Cost::of_copy(size),
                        [this, to, bytes] { upload(to, bytes.data(), bytes.size()); });
  }
  backlog_.issue_all();
  for (size_t done = 0; done < size; done += kPieceBytes) {
    const std::span piece(static_cast<const std::byte*>(from) + done, std::min(kPieceBytes, size - done));
    copy_uncaptured(to + done, uploads_.stage(piece), piece.size());
  }
}

gpu::Address Stream::fault_flag(const Fault& fault) {
  const std::lock_guard lock(mutex_);
  return faults_.address_of(fault);
}

gpu::SubmissionId Stream::submit() {
  const std::lock_guard lock(mutex_);
  backlog_.issue_all();
  return queue_.submit();
}

bool Stream::is_idle() {
  const std::lock_guard lock(mutex_);
  return !backlog_.holds_back() && queue_.is_idle();
}

bool Stream::may_touch(const Access& bytes) {
  const std::lock_guard lock(mutex_);
  return backlog_.holds_back() || queue_.may_touch(bytes);
}

void Stream::synchronize(gpu::SubmissionId submission) {
  refuse_in_capture("synchronize");
  wait_and_time(submission);
  const std::lock_guard lock(mutex_);
  if (const std::exception_ptr failure = backlog_.take_failure()) std::rethrow_exception(failure);
  faults_.raise_if_set();
}

void Stream::begin_capture(Capture& capture) {
  const std::lock_guard lock(mutex_);
  TORCH_CHECK(!capture_, "metalops: another graph is being captured on this device");
  capture_ = &capture;
}

void Stream::end_capture() {
  const std::lock_guard lock(mutex_);
  capture_ = nullptr;
}

Capture* Stream::capture() {
  const std::lock_guard lock(mutex_);
  return capture_ && capture_->is_on_this_thread() ? capture_ : nullptr;
}

void Stream::refuse_in_capture(const char* action) {
  TORCH_CHECK(!capture(), "metalops: cannot ", action, " while a graph is being captured");
}

gpu::SubmissionId Stream::replay(Capture& capture) {
  Lock lock(mutex_);
  refuse_in_capture("replay a graph");
  backlog_.issue_all();
  keep_pace(lock);
  if (capture.cost().most > queue_.pace.budget() || capture.commands() > kMaxCommandsInRecording) {
    lock.unlock();
    capture.issue(*this);
    return submit();
  }
  const gpu::Recording& recording = capture.recording();
  queue_.make_room(capture.cost());
  queue_.limit_in_flight();
  gpu::SubmissionId submission = 0;
  traced("graph replay", false, [&] { submission = queue_.submit(&recording, capture.cost()); });
  queue_.counters.dispatches += capture.dispatches();
  return submission;
}

std::shared_ptr<Timestamp> Stream::timestamp() {
  const std::lock_guard lock(mutex_);
  if (!backlog_.is_issuing()) refuse_in_capture("take a time");
  backlog_.issue_all();
  if (timestamps_.is_full()) {
    timestamps_.read_all();
    // The command being timed may have staged its bytes already.
    uploads_.carry_over();
    arguments_.carry_over();
  }
  return timestamps_.write();
}

double Stream::nanoseconds(const Timestamp& timestamp) {
  std::unique_lock lock(mutex_);
  if (timestamp.nanoseconds) return *timestamp.nanoseconds;
  if (timestamp.submission >= queue_.next()) queue_.submit();
  lock.unlock();
  wait(timestamp.submission);
  lock.lock();
  return timestamps_.read(timestamp);
}

const Queue::Counters& Stream::counters() {
  const std::lock_guard lock(mutex_);
  backlog_.issue_all();
  return queue_.counters;
}

std::vector<TraceEvent> Stream::take_trace() {
  const std::lock_guard lock(mutex_);
  return std::exchange(trace_, {});
}

}  // namespace metalops
