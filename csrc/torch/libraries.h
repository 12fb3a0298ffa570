// Kernels for the ops of other libraries, such as torchvision, which may be loaded before us, later, or
// never.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

namespace metalops {

// Runs `kernel` for the op, if its library turns out to define it with this schema. If not, the op falls
// back.
void implement_library_op(torch::Library& library, const char* schema, c10::KernelFunction kernel);

template <class Function>
void implement_library_op(torch::Library& library, const char* schema, Function* wrapper) {
  implement_library_op(library, schema, c10::KernelFunction::makeFromUnboxedRuntimeFunction(wrapper));
}

// Calls an op's device kernel directly, below autograd and autocast.
template <class Result, class... Args>
Result call_on_device(const char* name, Args... args) {
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::DispatchKey::AutocastPrivateUse1);
  const auto op = c10::Dispatcher::singleton().findSchemaOrThrow(name, "").typed<Result(Args...)>();
  return op.redispatch(c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), args...);
}

}  // namespace metalops
