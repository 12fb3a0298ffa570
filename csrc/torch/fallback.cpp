#include "torch/fallback.h"

#include <ATen/native/CPUFallback.h>
#include <torch/library.h>

#include <mutex>
#include <span>

#include "runtime/settings.h"

namespace metalops {
namespace {

std::mutex counts_mutex;
std::map<std::string, int64_t> counts;

// No kernel computes in complex32. An element-wise op on it, which only returns a tensor, can run in
// complex64.
bool run_widened(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  if (!op.hasTag(at::Tag::pointwise) || schema.is_mutable()) return false;
  if (schema.returns().size() != 1 || schema.returns()[0].type()->kind() != c10::TypeKind::TensorType)
    return false;
  const auto arguments = std::span(*stack).last(schema.arguments().size());
  bool has_complex32 = false;
  for (const c10::IValue& argument : arguments) {
    if (!argument.isTensor() || argument.toTensor().unsafeGetTensorImpl()->is_wrapped_number()) continue;
    const at::ScalarType dtype = argument.toTensor().scalar_type();
    if (dtype != at::kComplexHalf && dtype != at::kHalf) return false;
    has_complex32 |= dtype == at::kComplexHalf;
  }
  if (!has_complex32) return false;
  for (c10::IValue& argument : arguments) {
    if (argument.isTensor() && argument.toTensor().scalar_type() == at::kComplexHalf)
      argument = argument.toTensor().to(at::kComplexFloat);
  }
  op.callBoxed(stack);
  const at::Tensor result = stack->back().toTensor();
  if (result.is_complex() || result.is_floating_point())
    stack->back() = result.to(result.is_complex() ? at::kComplexHalf : at::kHalf);
  return true;
}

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
  if (run_widened(op, stack)) return;
  note_fallback(c10::toString(op.operator_name()));
  at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&fall_back>());
}

}  // namespace metalops
