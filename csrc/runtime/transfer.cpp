#include "runtime/transfer.h"

#include <c10/util/ScopeExit.h>

#include <cstring>

#include "runtime/device.h"

namespace metalops {
namespace {

// Below this, a memcpy into the staging ring takes less time than a submission and its wait, which are
// 42 µs on an H200. The crossover itself was not measured.
constexpr size_t kDirectBytes = 1 << 20;

// Submits a copy, one side of which is the pinned memory at `host`.
gpu::SubmissionId submit_copy(Device& gpu, Location to, Location from, size_t size, const void* host) {
  gpu.stream.copy(to, from, size);
  const gpu::SubmissionId submission = gpu.stream.submit();
  gpu.pinned.hold_until(host, submission);
  return submission;
}

// Through two pieces of pinned memory: the GPU fills one while the host empties the other.
void download_staged(Device& gpu, std::byte* to, Location from, size_t size) {
  constexpr size_t kPiece = Stream::kPieceBytes;
  std::byte* const staging = gpu.pinned.allocate(std::min(size, 2 * kPiece));
  const auto give_back = c10::make_scope_exit([&] { gpu.pinned.free(staging); });
  const auto piece = [&](size_t done) {
    return std::span(staging + done % (2 * kPiece), std::min(kPiece, size - done));
  };
  const auto request = [&](size_t done) {
    return submit_copy(gpu, *gpu.pinned.locate(piece(done).data()), from + done, piece(done).size(), staging);
  };
  gpu::SubmissionId next = request(0);
  for (size_t done = 0; done < size; done += kPiece) {
    gpu.stream.synchronize(done + kPiece < size ? std::exchange(next, request(done + kPiece)) : next);
    std::memcpy(to + done, piece(done).data(), piece(done).size());
  }
}

}  // namespace

void upload(gpu::Address to, const void* from, size_t size) {
  Device& gpu = device();
  gpu.stream.refuse_in_capture("copy from the host");
  const Location target = gpu.allocator.locate(to);
  // A direct copy means a wait for the work before it. Staging lets the host run ahead instead.
  const bool fits_ring = size <= Stream::kUploadRingBytes;
  if (target.buffer.host) {
    const bool is_in_use = gpu.stream.may_touch(target.access(size, true));
    if (!is_in_use || !fits_ring) {
      if (is_in_use) gpu.stream.wait_and_time(gpu.stream.submit());
      synchronize_downloads(from);
      std::memcpy(target.host(), from, size);
      return;
    }
  }
  const bool direct = !fits_ring || (size >= kDirectBytes && gpu.stream.is_idle());
  if (const auto pinned = direct ? gpu.pinned.locate(from) : std::nullopt) {
    return gpu.stream.synchronize(submit_copy(gpu, target, *pinned, size, from));
  }
  synchronize_downloads(from);
  gpu.stream.upload(target, from, size);
}

void download(void* to, gpu::Address from, size_t size, bool non_blocking) {
  Device& gpu = device();
  gpu.stream.refuse_in_capture("copy to the host, or read a tensor's values,");
  const Location source = gpu.allocator.locate(from);
  const auto pinned = gpu.pinned.locate(to);
  if (source.buffer.is_cached && !(pinned && non_blocking)) {
    gpu.stream.synchronize();
    synchronize_downloads(to);
    std::memcpy(to, source.host(), size);
    return;
  }
  if (pinned) {
    const gpu::SubmissionId submission = submit_copy(gpu, *pinned, source, size, to);
    if (!non_blocking) gpu.stream.synchronize(submission);
    return;
  }
  synchronize_downloads(to);
  download_staged(gpu, static_cast<std::byte*>(to), source, size);
}

void synchronize_downloads(const void* host) {
  for (Device* open : open_devices()) {
    if (const gpu::SubmissionId submission = open->pinned.busy_until(host))
      open->stream.synchronize(submission);
  }
}

}  // namespace metalops
