#include "runtime/stream.h"

#include <cstring>

#include "runtime/capture.h"
#include "runtime/settings.h"

namespace metalops {
namespace {

constexpr size_t kMiB = 1 << 20;
constexpr size_t kArgumentBytes = 2 * kMiB;
constexpr size_t kMaxFaults = 1024;

// A submission costs the host about as much as five small launches. An idle GPU gets a batch as soon as it is
// worth that; a busy one gets large batches.
constexpr size_t kCommandsWhenIdle = 24, kBytesWhenIdle = 16 * kMiB;
constexpr size_t kCommandsWhenBusy = 128;
// When the host is the slower of the two, the GPU is always idle, and a submission for each large op would
// slow the host further. So after one, the next small batch waits for this many times as long as it took.
constexpr int kRest = 8;
constexpr std::chrono::microseconds kLongestRest{400};
// Bounds the memory in command buffers when the host runs far ahead.
constexpr gpu::Ticket kMaxInFlight = 32;
// How long a wait goes without looking for Ctrl-C.
constexpr std::chrono::milliseconds kPatience{50};

std::atomic<uint64_t (*)()> tracer = nullptr;

const char* name_of_copy(Location to, Location from) {
  const auto is_host = [](Location side) { return side.buffer.host != nullptr; };
  return is_host(from) ? "Memcpy HtoD" : is_host(to) ? "Memcpy DtoH" : "Memcpy DtoD";
}

}  // namespace

Stream::Stream(gpu::Device& gpu, const gpu::Properties& properties)
    : gpu_(gpu),
      properties_(properties),
      staging_(gpu, kStagingBytes, gpu::Memory::Host),
      arguments_(gpu, kArgumentBytes, gpu::Memory::Arguments),
      fault_flags_(gpu.create_buffer(kMaxFaults * sizeof(uint32_t), gpu::Memory::Host)) {
  TORCH_CHECK_WITH(OutOfMemoryError, fault_flags_, "metalops: out of memory while opening the device");
  std::memset(fault_flags_->host, 0, fault_flags_->size);
}

template <class Issue>
void Stream::traced(std::string_view name, bool is_copy, Issue issue) {
  const auto cause = tracer.load();
  if (!cause) return issue();
  Mark begin = mark();
  issue();
  spans_.push_back({std::string(name), is_copy, cause(), std::move(begin), mark()});
}

void Stream::dispatch(const Command& command) {
  const std::lock_guard lock(mutex_);
  if (capture()) return capture_->dispatch(command);
  std::span<const std::byte> arguments = command.arguments;
  gpu::Address address;
  if (arguments.size() > properties_.max_argument_bytes) {
    const size_t offset = take(arguments_, arguments.size());
    std::memcpy(arguments_.buffer->host + offset, arguments.data(), arguments.size());
    address = arguments_.buffer->address + offset;
    arguments = std::as_bytes(std::span(&address, 1));
  }
  order(command.accesses);
  traced(command.name, false, [&] { gpu_.dispatch(command.pipeline, arguments, command.grid); });
  ++counters.dispatches;
  submit_if_due(command.accesses);
}

void Stream::copy(Location to, Location from, size_t size) {
  const std::lock_guard lock(mutex_);
  if (capture()) return capture_->copy(to, from, size);
  const Access accesses[] = {to.access(size, true), from.access(size, false)};
  order(accesses);
  traced(name_of_copy(to, from), true,
         [&] { gpu_.copy(to.buffer, to.offset, from.buffer, from.offset, size); });
  submit_if_due(accesses);
}

void Stream::upload(Location to, const void* from, size_t size) {
  const std::lock_guard lock(mutex_);
  for (size_t done = 0; done < size; done += kPieceBytes) {
    const size_t piece = std::min(kPieceBytes, size - done);
    const Location staged{*staging_.buffer, take(staging_, piece)};
    std::memcpy(staged.host(), static_cast<const std::byte*>(from) + done, piece);
    copy(to + done, staged, piece);
  }
}

gpu::Ticket Stream::flush() {
  const std::lock_guard lock(mutex_);
  return submit(nullptr);
}

gpu::Ticket Stream::submit(const gpu::Recording* recording) {
  const auto start = std::chrono::steady_clock::now();
  const gpu::Ticket ticket = gpu_.submit(recording);
  const auto end = std::chrono::steady_clock::now();
  if (ticket > submitted_)
    rest_until_ = end + std::min<std::chrono::nanoseconds>(kRest * (end - start), kLongestRest);
  counters.submissions += ticket - submitted_;
  submitted_ = ticket;
  pending_commands_ = pending_bytes_ = 0;
  return ticket;
}

bool Stream::is_idle() {
  const std::lock_guard lock(mutex_);
  return pending_commands_ == 0 && gpu_.completed() >= submitted_;
}

void Stream::wait(gpu::Ticket ticket) {
  refuse_in_capture("synchronize");
  while (!gpu_.wait(ticket, kPatience)) settings().raise_if_interrupted();
  const std::lock_guard lock(mutex_);
  raise_fault();
}

void Stream::await(gpu::Ticket ticket) {
  while (!gpu_.wait(ticket, kPatience)) {
  }
}

void Stream::order(std::span<const Access> accesses) {
  if (!hazards_.admit(accesses)) return;
  gpu_.barrier();
  ++counters.barriers;
}

void Stream::submit_if_due(std::span<const Access> accesses) {
  ++pending_commands_;
  for (const Access& touched : accesses) pending_bytes_ += touched.end - touched.begin;
  if (pending_commands_ < kCommandsWhenIdle && pending_bytes_ < kBytesWhenIdle) return;
  if (pending_commands_ < kCommandsWhenIdle && std::chrono::steady_clock::now() < rest_until_) return;
  const gpu::Ticket in_flight = submitted_ - gpu_.completed();
  if (in_flight > 1 && pending_commands_ < kCommandsWhenBusy) return;
  limit_in_flight(in_flight);
  flush();
}

void Stream::limit_in_flight(gpu::Ticket in_flight) {
  if (in_flight >= kMaxInFlight) await(submitted_ - kMaxInFlight + 1);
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

gpu::Ticket Stream::replay(Capture& capture) {
  const std::lock_guard lock(mutex_);
  refuse_in_capture("replay a graph");
  const gpu::Recording& recording = capture.recording();
  limit_in_flight(submitted_ - gpu_.completed());
  gpu::Ticket ticket = 0;
  traced("graph replay", false, [&] { ticket = submit(&recording); });
  hazards_ = {};  // a recording ends with a barrier
  counters.dispatches += capture.dispatches();
  return ticket;
}

size_t Stream::take(Ring& ring, size_t size) {
  const Ring::Slice slice = ring.take(size);
  if (slice.busy_until > submitted_) flush();
  if (slice.busy_until) await(slice.busy_until);
  ring.hold_until(submitted_ + 1);
  return slice.offset;
}

gpu::Address Stream::fault_flag(const Fault& fault) {
  const std::lock_guard lock(mutex_);
  const size_t slot = std::ranges::find(faults_, &fault) - faults_.begin();
  TORCH_INTERNAL_ASSERT(slot < kMaxFaults);
  if (slot == faults_.size()) faults_.push_back(&fault);
  return fault_flags_->address + slot * sizeof(uint32_t);
}

void Stream::raise_fault() {
  const std::span flags(reinterpret_cast<uint32_t*>(fault_flags_->host), faults_.size());
  const auto raised = std::ranges::find_if(flags, std::identity{});
  if (raised == flags.end()) return;
  const Fault& fault = *faults_[raised - flags.begin()];
  drain();  // or work in flight could report the same mistake a second time
  std::ranges::fill(flags, 0);
  constexpr const char* kLate =
      " (found by a metalops kernel; the call may be earlier than this traceback shows)";
  TORCH_CHECK_INDEX(fault.type != Fault::Type::Index, fault.message, kLate);
  TORCH_CHECK(false, fault.message, kLate);
}

Stream::Mark Stream::mark() {
  const std::lock_guard lock(mutex_);
  refuse_in_capture("take a time");
  if (marks_.size() == gpu::Device::kTimestamps) {
    drain();
    read_times(marks_.size());
    // The command being timed may have its slice already.
    staging_.extend_to(submitted_ + 1);
    arguments_.extend_to(submitted_ + 1);
  }
  const auto slot = static_cast<uint32_t>(marks_.size());
  gpu_.timestamp(slot);
  gpu_.barrier();
  ++pending_commands_;
  return marks_.emplace_back(std::make_shared<Time>(Time{slot, submitted_ + 1, std::nullopt}));
}

double Stream::nanoseconds(const Mark& mark) {
  std::unique_lock lock(mutex_);
  if (mark->nanoseconds) return *mark->nanoseconds;
  if (mark->ticket > submitted_) flush();
  lock.unlock();
  await(mark->ticket);
  lock.lock();
  if (!mark->nanoseconds) read_times(mark->slot + 1);
  return *mark->nanoseconds;
}

void Stream::read_times(size_t count) {
  const std::vector<double> times = gpu_.read_timestamps(count);
  for (size_t slot = 0; slot < count; ++slot) marks_[slot]->nanoseconds = times[slot];
  if (count == marks_.size()) marks_.clear();
}

void Stream::trace_with(uint64_t (*cause)()) {
  tracer = cause;
}

std::vector<Stream::Span> Stream::take_spans() {
  const std::lock_guard lock(mutex_);
  return std::exchange(spans_, {});
}

}  // namespace metalops
