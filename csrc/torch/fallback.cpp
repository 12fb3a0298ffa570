#include "torch/fallback.h"

#include <ATen/native/CPUFallback.h>
#include <torch/library.h>

#include <mutex>

#include "runtime/settings.h"

namespace metalops {
namespace {

std::mutex counts_mutex;
std::map<std::string, int64_t> counts;

}  // namespace

void note_fallback(const std::string& op) {
  TORCH_CHECK_NOT_IMPLEMENTED(settings().fallback != FallbackMode::Error, op,
                              " has no metalops kernel for these arguments, and METALOPS_FALLBACK=error "
                              "forbids running it on the CPU");
  std::unique_lock lock(counts_mutex);
  const bool first = ++counts[op] == 1;
  lock.unlock();
  settings().on_fallback(op);
  if (first && settings().fallback == FallbackMode::Warn) {
    TORCH_WARN(op, " has no metalops kernel for these arguments and runs on the CPU, which is slow. ",
               "Set METALOPS_FALLBACK to `error` to refuse this, or to `allow` to silence it.");
  }
}

std::map<std::string, int64_t> fallback_counts() {
  const std::lock_guard lock(counts_mutex);
  return counts;
}

void fall_back(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  note_fallback(c10::toString(op.operator_name()));
  at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&fall_back>());
}

}  // namespace metalops
