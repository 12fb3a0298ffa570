// Automatic mixed precision, with CUDA's lists of ops. One boxed kernel serves each list.
#include <ATen/autocast_mode.h>
#include <torch/library.h>

#include <span>

#include "compat/autocast.h"

namespace metalops {
namespace {

using torch::jit::Stack;

constexpr c10::DeviceType kDevice = c10::kPrivateUse1;

std::span<c10::IValue> arguments_of(const c10::OperatorHandle& op, Stack* stack) {
  return std::span(*stack).last(op.schema().arguments().size());
}

// Leaves alone float64, integers, and tensors on other devices.
void call_in(c10::ScalarType dtype, const c10::OperatorHandle& op, Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard guard(c10::DispatchKey::AutocastPrivateUse1);
  for (c10::IValue& argument : arguments_of(op, stack)) {
    if (argument.isTensor()) {
      argument = at::autocast::cached_cast(dtype, argument.toTensor(), kDevice);
    } else if (argument.isTensorList()) {
      std::vector<at::Tensor> tensors = argument.toTensorVector();
      for (at::Tensor& tensor : tensors) tensor = at::autocast::cached_cast(dtype, tensor, kDevice);
      argument = std::move(tensors);
    }
  }
  op.callBoxed(stack);
}

void in_lower_precision(const c10::OperatorHandle& op, Stack* stack) {
  call_in(at::autocast::get_autocast_dtype(kDevice), op, stack);
}

void in_float32(const c10::OperatorHandle& op, Stack* stack) {
  call_in(c10::kFloat, op, stack);
}

// The first result has the first argument's dtype again.
void through_float32(const c10::OperatorHandle& op, Stack* stack) {
  const c10::ScalarType dtype = arguments_of(op, stack)[0].toTensor().scalar_type();
  in_float32(op, stack);
  c10::IValue& result = *(stack->end() - op.schema().returns().size());
  result = result.toTensor().to(dtype);
}

void in_widest(const c10::OperatorHandle& op, Stack* stack) {
  c10::ScalarType widest = at::autocast::get_autocast_dtype(kDevice);
  for (const c10::IValue& argument : arguments_of(op, stack)) {
    if (argument.isTensor()) widest = at::autocast::prioritize(widest, argument.toTensor(), kDevice);
  }
  call_in(widest, op, stack);
}

// For ops with an optional `dtype`, which can convert as they load.
void asking_for_float32(const c10::OperatorHandle& op, Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard guard(c10::DispatchKey::AutocastPrivateUse1);
  const auto arguments = arguments_of(op, stack);
  c10::IValue& dtype = arguments[op.schema().argumentIndexWithName("dtype").value()];
  if (dtype.isNone() && at::autocast::is_eligible(arguments[0].toTensor(), kDevice)) dtype = c10::kFloat;
  op.callBoxed(stack);
}

void refuse_binary_cross_entropy(const c10::OperatorHandle&, Stack*) {
  TORCH_CHECK(
      false, "torch.nn.functional.binary_cross_entropy and torch.nn.BCELoss are unsafe to autocast. ",
      "Use binary_cross_entropy_with_logits or BCEWithLogitsLoss in place of them and the sigmoid before.");
}

template <auto Kernel>
void register_all(torch::Library& library, std::initializer_list<const char*> ops) {
  for (const char* op : ops) library.impl(op, torch::CppFunction::makeFromBoxedFunction<Kernel>());
}

TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFallthrough());
}

#define NAME(op, ...) #op __VA_OPT__("." #__VA_ARGS__),
#define GIVEN_NAME(function, name, ...) name,

TORCH_LIBRARY_IMPL(aten, AutocastPrivateUse1, library) {
  register_all<in_lower_precision>(library, {AT_FORALL_LOWER_PRECISION_FP(NAME)});
  register_all<in_float32>(library,
                           {AT_FORALL_FP32(NAME) AT_FORALL_DIFFERENT_REDISPATCH_SIGNATURE(GIVEN_NAME)});
  register_all<in_float32>(library, {METALOPS_MORE_FLOAT32_OPS});
  register_all<asking_for_float32>(library, {AT_FORALL_FP32_SET_OPT_DTYPE(NAME)});
  register_all<in_widest>(library, {AT_FORALL_PROMOTE(NAME)});
  register_all<refuse_binary_cross_entropy>(library, {"binary_cross_entropy"});
}

TORCH_LIBRARY_IMPL(torchvision, AutocastPrivateUse1, library) {
  register_all<in_float32>(library, {"nms"});
  register_all<through_float32>(library,
                                {"deform_conv2d", "ps_roi_align", "ps_roi_pool", "roi_align", "roi_pool"});
}

}  // namespace
}  // namespace metalops
