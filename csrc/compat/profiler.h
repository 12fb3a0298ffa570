// Kineto's headers, and how they differ between releases.
#pragma once

#define FMT_HEADER_ONLY
#include <kineto/libkineto.h>
#include <kineto/output_base.h>
#include <torch/version.h>

#if TORCH_VERSION_MINOR >= 12
#define USE_KINETO
#include <torch/csrc/profiler/standalone/privateuse1_profiler.h>
#else
// Before PyTorch had the hook, Kineto was told directly.
#define REGISTER_PRIVATEUSE1_PROFILER(Profiler) \
  [[maybe_unused]] const bool registered =      \
      (libkineto::api().registerProfilerFactory([] { return std::make_unique<Profiler>(); }), true)
#endif

namespace metalops::compat {

// A row of a device in a trace. The order of these arguments differs between releases.
inline libkineto::ResourceInfo trace_row(int64_t device, const std::string& name) {
  libkineto::ResourceInfo row{0, 0, 0, name};
  row.deviceId = device;
  return row;
}

inline bool may_trace_devices([[maybe_unused]] const libkineto::Config& config) {
#if TORCH_VERSION_MINOR >= 16
  return config.deviceTracingEnabled();
#else
  return true;
#endif
}

}  // namespace metalops::compat
