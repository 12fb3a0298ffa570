// Ops that we lack run on the CPU: counted, and warned about or refused as METALOPS_FALLBACK says.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <map>

namespace metalops {

// Counts a trip to the CPU that the caller is about to make.
void note_fallback(const std::string& op);

std::map<std::string, int64_t> fallback_counts();

void fall_back(const c10::OperatorHandle& op, torch::jit::Stack* stack);

// For a registered op that has been given a dtype it lacks.
template <class Result, class... Args>
C10_NOINLINE Result fall_back_unboxed(const char* name, const char* overload, Args... args) {
  return c10::impl::BoxedKernelWrapper<Result(Args...)>::call(
      c10::BoxedKernel::makeFromFunction<&fall_back>(),
      c10::Dispatcher::singleton().findSchemaOrThrow(name, overload), c10::DispatchKeySet(), args...);
}

}  // namespace metalops
