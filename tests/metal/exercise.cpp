// Takes the Metal back end through the whole GPU interface, on the stand-in, and then closes it.
#include <cstdio>
#include <cstring>
#include <numeric>
#include <thread>

#include "controls.h"
#include "gpu/metal/backend.h"

using namespace metalops::gpu;
using namespace std::chrono_literals;

namespace {

constexpr uint32_t kGroupSize = 1024;
constexpr auto kForever = std::chrono::nanoseconds::max();

// x = 2x + term, so that the order of two launches shows.
constexpr std::string_view kKernel = R"(#include <metal_stdlib>
using namespace metal;
struct Arguments { ulong values; ulong term; };
[[kernel]] void run(uint3 place [[thread_position_in_grid]], Arguments constant* given [[buffer(0)]])
{
    uint device* x = (uint device*)given->values + place.y * 1024 + place.x;
    *x = 2 * *x + given->term + select(0ULL, 1ULL, false);
}
)";

void expect(bool condition, const char* claim) {
  if (!condition) throw Error(std::string("untrue: ") + claim);
}

template <class Action>
void expect_error(const char* words, Action action) {
  try {
    action();
  } catch (const Error& error) {
    return expect(std::strstr(error.what(), words), error.what());
  }
  expect(false, words);
}

struct Exercise {
  explicit Exercise(const Adapter& adapter) : limits(adapter.properties), gpu(adapter.open()) {}

  void launch(uint64_t term) {
    const uint64_t arguments[] = {values->address, term};
    gpu->dispatch(*kernel, std::as_bytes(std::span(arguments)), {1, 2});
  }

  // The last of the values, which are then cleared.
  uint32_t take_result() {
    gpu->wait(gpu->submit(), kForever);
    const uint32_t last = reinterpret_cast<uint32_t*>(values->host)[2 * kGroupSize - 1];
    std::memset(values->host, 0, values->size);
    return last;
  }

  void order() {
    launch(1);
    gpu->barrier();
    launch(3);
    gpu->submit();
    gpu->barrier();
    launch(5);
    expect(take_result() == 15, "barriers order commands");
    expect(gpu->submit() == gpu->completed(), "submitting nothing makes no submission");
  }

  void copies() {
    const auto host = gpu->create_buffer(20000, Memory::Host),
               device = gpu->create_buffer(20000, Memory::Device);
    auto* bytes = reinterpret_cast<unsigned char*>(host->host);
    for (const size_t offset : {0, 1, 4}) {
      for (const size_t size : {1, 16, 4099}) {
        std::iota(bytes, bytes + 10000, 1);
        std::memset(bytes + 10000, 0, 10000);
        gpu->copy(*device, offset, *host, 0, size);
        gpu->barrier();
        gpu->copy(*host, 10000, *device, offset, size);
        gpu->wait(gpu->submit(), kForever);
        expect(!std::memcmp(bytes, bytes + 10000, size) && !bytes[10000 + size],
               "a copy moves exactly its bytes");
      }
    }
  }

  void recordings() {
    const auto recording = gpu->record([&] {
      gpu->barrier();
      launch(1);
    });
    launch(4);
    gpu->submit(recording.get());
    gpu->submit(recording.get());
    expect(take_result() == 19, "a recording runs once for each submission, after the other commands");
  }

  void timestamps() {
    gpu->timestamp(0);
    launch(1);
    gpu->timestamp(1);
    take_result();
    const auto times = gpu->read_timestamps(2);
    expect(0 < times[0] && times[0] < times[1], "time passes");
  }

  void waits() {
    stand_in_pause(true);
    launch(1);
    const SubmissionId submission = gpu->submit();
    expect(!gpu->wait(submission, 1ms) && gpu->completed() == submission - 1, "a wait can time out");
    std::thread other([&] { gpu->create_buffer(1, Memory::Arguments), gpu->wait(submission, kForever); });
    stand_in_pause(false);
    other.join();
    expect(take_result() == 1, "work goes on after a timeout");
  }

  void memory() {
    const uint64_t before = gpu->free_memory();
    expect(!gpu->create_buffer(limits.max_allocation + 1, Memory::Device), "a buffer can be too large");
    auto most = gpu->create_buffer(limits.max_allocation, Memory::Device);
    expect(most && !gpu->create_buffer(limits.max_allocation, Memory::Device), "memory can run out");
    most.reset();
    expect(gpu->free_memory() == before, "a buffer's memory comes back");
  }

  void errors() {
    std::string wrong(kKernel);
    expect_error("undeclared identifier 'y'",
                 [&] { gpu->create_pipeline(wrong.replace(wrong.find("*x ="), 2, "y"), 32); });
    stand_in_fail_next_command_buffer();
    launch(1);
    const SubmissionId submission = gpu->submit();
    expect_error("a planted failure", [&] { gpu->wait(submission, kForever); });
    launch(1);  // left open for the destructor
    expect_error("a planted failure", [&] { gpu->submit(); });
  }

  const Properties& limits;
  const std::unique_ptr<Device> gpu;
  const std::unique_ptr<Pipeline> kernel = gpu->create_pipeline(kKernel, kGroupSize);
  const std::unique_ptr<Buffer> values = gpu->create_buffer(2 * kGroupSize * 4, Memory::Host);
};

}  // namespace

int main() try {
  {
    const auto adapters = metal::find_adapters();
    Exercise exercise(*adapters.front());
    expect(exercise.limits.compute_units == 32, "the registry tells the number of cores");
    exercise.order();
    exercise.copies();
    exercise.recordings();
    exercise.timestamps();
    exercise.waits();
    exercise.memory();
    exercise.errors();
    stand_in_fail_next_command_buffer();  // that last launch must not run: its buffer goes first
  }
  stand_in_check_leaks(false);
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
