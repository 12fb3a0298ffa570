#include "runtime/stream.h"

#include <c10/util/Exception.h>

#include <utility>

#include "runtime/capture.h"
#include "runtime/settings.h"

namespace metalops {
namespace {

const char* name_of_copy(Location to, Location from) {
  const auto is_host = [](Location side) { return side.buffer.host != nullptr; };
  return is_host(from) ? "Memcpy HtoD" : is_host(to) ? "Memcpy DtoH" : "Memcpy DtoD";
}

}  // namespace

Stream::Stream(gpu::Device& gpu, const gpu::Properties& properties)
    : gpu_(gpu),
      properties_(properties),
      queue_(gpu),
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

void Stream::dispatch(const Command& command) {
  const std::lock_guard lock(mutex_);
  if (capture_ && capture()) return capture_->dispatch(command);
  std::span<const std::byte> arguments = command.arguments;
  gpu::Address address;
  if (arguments.size() > properties_.max_argument_bytes) {
    address = arguments_.stage(arguments).address();
    arguments = std::as_bytes(std::span(&address, 1));
  }
  queue_.begin_command(command.accesses);
  traced(command.name, false, [&] { gpu_.dispatch(command.pipeline, arguments, command.grid); });
  ++queue_.counters.dispatches;
  queue_.end_command(command.accesses);
}

void Stream::copy(Location to, Location from, size_t size) {
  const std::lock_guard lock(mutex_);
  capture() ? capture_->copy(to, from, size) : copy_uncaptured(to, from, size);
}

void Stream::copy_uncaptured(Location to, Location from, size_t size) {
  const std::lock_guard lock(mutex_);
  const Access accesses[] = {to.access(size, true), from.access(size, false)};
  queue_.begin_command(accesses);
  traced(name_of_copy(to, from), true,
         [&] { gpu_.copy(to.buffer, to.offset, from.buffer, from.offset, size); });
  queue_.end_command(accesses);
}

void Stream::upload(Location to, const void* from, size_t size) {
  const std::lock_guard lock(mutex_);
  for (size_t done = 0; done < size; done += kPieceBytes) {
    const std::span piece(static_cast<const std::byte*>(from) + done, std::min(kPieceBytes, size - done));
    copy(to + done, uploads_.stage(piece), piece.size());
  }
}

gpu::Address Stream::fault_flag(const Fault& fault) {
  const std::lock_guard lock(mutex_);
  return faults_.address_of(fault);
}

gpu::SubmissionId Stream::submit() {
  const std::lock_guard lock(mutex_);
  return queue_.submit();
}

bool Stream::is_idle() {
  const std::lock_guard lock(mutex_);
  return queue_.is_idle();
}

void Stream::synchronize(gpu::SubmissionId submission) {
  refuse_in_capture("synchronize");
  queue_.wait(submission, settings().raise_if_interrupted);
  const std::lock_guard lock(mutex_);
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
  const std::lock_guard lock(mutex_);
  refuse_in_capture("replay a graph");
  const gpu::Recording& recording = capture.recording();
  queue_.limit_in_flight();
  gpu::SubmissionId submission = 0;
  traced("graph replay", false, [&] { submission = queue_.submit(&recording); });
  queue_.counters.dispatches += capture.dispatches();
  return submission;
}

std::shared_ptr<Timestamp> Stream::timestamp() {
  const std::lock_guard lock(mutex_);
  refuse_in_capture("take a time");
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

std::vector<TraceEvent> Stream::take_trace() {
  const std::lock_guard lock(mutex_);
  return std::exchange(trace_, {});
}

}  // namespace metalops
