#include "testing/devices.h"

#include <ATen/core/CachingHostAllocator.h>
#include <pybind11/stl.h>

#include <atomic>
#include <cstdlib>
#include <sstream>

#include "gpu/gpu.h"
#include "runtime/settings.h"
#include "testing/slow_device.h"

namespace metalops {
namespace {

using namespace gpu;

// Takes away what Apple's GPUs lack.
void limit_to_metal(Properties& p) {
  p.float64 = p.atomic_int64 = p.integer_dot = p.matrix_float16 = p.matrix_bfloat16 = false;
  p.matrix_int8 = {0, 0, 0};
  p.shared_memory = std::min(p.shared_memory, 32u << 10);
  p.max_group_size = std::min(p.max_group_size, 1024u);
}

// `words` are like "discrete,registers=128,no_float16". Kernels are then chosen as for such a GPU.
void pose(Properties& p, std::string words) {
  std::ranges::replace(words, ',', ' ');
  std::ranges::replace(words, '=', ' ');
  std::istringstream in(words);
  for (std::string word; in >> word;) {
    if (word == "discrete" || word == "integrated") {
      p.kind = word == "discrete" ? Kind::Discrete : Kind::Integrated;
    } else if (word == "units") {
      in >> p.compute_units;
    } else if (word == "registers") {
      in >> p.registers;
    } else if (word == "matrix_shape") {
      char times;
      in >> p.matrix_shape.m >> times >> p.matrix_shape.n >> times >> p.matrix_shape.k;
    } else if (word == "matrices") {
      p.matrix_float16 = true;
    } else if (word == "matrix_8x8") {
      p.matrix_8x8 = p.subgroup_size == 32;
    } else if (word == "integer_dot") {
      p.integer_dot = true;
      p.matrix_int8 = {0, 0, 0};
    } else if (word == "no_float16") {
      p.float16 = p.matrix_float16 = p.matrix_bfloat16 = false;
    } else if (word == "no_float_atomics") {
      p.atomic_float32 = false;
    } else {
      throw std::invalid_argument("_METALOPS_POSE cannot have " + word);
    }
  }
}

bool losable = false, slow = false;
std::atomic<int64_t> calls_left = -1;

// Fails once and then goes on, as a driver may that reports lost work as complete.
class LosableDevice final : public ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

 private:
  void on_call() override {
    if (calls_left-- == 0) throw Error("a test asked for it");
  }
};

std::vector<std::string> refused_code;

// Its compiler fails on any code that has one of those texts.
class RefusingDevice final : public ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  std::unique_ptr<Pipeline> create_pipeline(std::string_view code, uint32_t group_size,
                                            std::string* saved) override {
    for (const std::string& text : refused_code) {
      if (code.find(text) != code.npos) throw CompileError("a test has refused " + text);
    }
    return ForwardingDevice::create_pipeline(code, group_size, saved);
  }
};

void adjust(std::unique_ptr<Adapter>& adapter) {
  // A variable, so that it reaches the processes that a test starts.
  if (std::getenv("_METALOPS_LIMIT_TO_METAL")) limit_to_metal(adapter->properties);
  if (const char* words = std::getenv("_METALOPS_POSE")) pose(adapter->properties, words);
  if (losable) adapter = std::make_unique<ForwardingAdapter<LosableDevice>>(std::move(adapter));
  if (!refused_code.empty())
    adapter = std::make_unique<ForwardingAdapter<RefusingDevice>>(std::move(adapter));
  if (slow) adapter = std::make_unique<ForwardingAdapter<SlowDevice>>(std::move(adapter));
}

}  // namespace

void bind_device_testing(pybind11::module_& testing) {
  settings().on_adapter = adjust;
  // PyTorch has no Python function for an accelerator's host statistics.
  testing.def("pinned_bytes_reserved",
              [] { return at::getHostAllocator(c10::kPrivateUse1)->get_stats().allocated_bytes.current; });
  // It must come before the devices are listed.
  testing.def("make_devices_losable", [] { losable = true; });
  // So must this.
  testing.def("refuse_code_with", [](std::vector<std::string> texts) { refused_code = std::move(texts); });
  // It must come before the first kernel.
  testing.def("use_compiler_threads", [](int count) { settings().compiler_threads = count; });
  // The first call must come before the devices are listed.
  testing.def("pose_as_slow", [](double seconds_per_group, bool runs_kernels) {
    slow = true;
    SlowDevice::seconds_per_group = seconds_per_group;
    SlowDevice::runs_kernels = runs_kernels;
  });
  testing.def("take_submission_seconds", [] { return std::exchange(SlowDevice::submission_seconds, {}); });
  // The call to the GPU interface after these many fails.
  testing.def("lose_device_after", [](int64_t calls) {
    if (!losable) throw std::logic_error("call make_devices_losable first");
    calls_left = calls;
  });
}

}  // namespace metalops
