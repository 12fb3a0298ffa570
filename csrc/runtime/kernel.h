// One variant of a shader, which another thread may still be compiling.
#pragma once

#include <atomic>
#include <exception>

#include "runtime/command.h"

namespace metalops {

struct Kernel {
  Kernel(std::string name, const Fault& cut_short) : name(std::move(name)), cut_short(cut_short) {}

  const Kernel& wait() const {
    is_ready.wait(false);
    return *this;
  }
  // Waits, and raises if it could not be compiled.
  const gpu::Pipeline& require() const {
    if (wait().failure) std::rethrow_exception(failure);
    return *pipeline;
  }

  const std::string name;
  const Fault& cut_short;                     // what it reports if the driver ends its loops early
  mutable std::atomic<bool> has_run = false;  // rather than been ruled out

  // The members below are set before this is.
  std::atomic<bool> is_ready = false;
  std::string declared_arguments;
  std::unique_ptr<gpu::Pipeline> pipeline;
  std::exception_ptr failure;
  double seconds = 0;  // that the driver took to create the pipeline
};

}  // namespace metalops
