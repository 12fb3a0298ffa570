// Tensors that are not strided. A sparse op that the manifest lacks falls back, and the rest are refused by
// name.
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include <span>

#include "compat/sparse.h"
#include "torch/fallback.h"

namespace metalops {
namespace {

// Each entry's place, if the sparse dimensions were flattened. PyTorch's conversions ask for it.
at::Tensor flatten_indices(const at::Tensor& indices, c10::IntArrayRef size) {
  at::Tensor flat = indices.new_zeros({indices.size(1)}, c10::kLong);
  for (int64_t dim = 0; dim < indices.size(0); ++dim) flat = indices[dim].add(flat, size[dim]);
  return flat;
}

void write_back(const at::Tensor& ours, const at::Tensor& host) {
  const at::Tensor result = host.to(ours.device());
  if (ours.is_sparse()) {
    ours.sparse_resize_and_clear_(result.sizes(), result.sparse_dim(), result.dense_dim());
  } else if (ours.layout() == c10::kStrided) {
    ours.resize_(result.sizes());
  } else {
    ours.resize_as_sparse_(result);
  }
  ours.copy_(result);
}

// PyTorch's own fallback can't write to a sparse tensor, nor say that the CPU lacks the op too.
template <c10::DispatchKey OnHost>
void fall_back_sparse(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  const char* layout = OnHost == c10::DispatchKey::SparseCPU ? "COO" : "compressed";
  const bool is_view = !schema.is_mutable() && schema.hasAnyAliasInfo();
  // Another library's op, such as a collective, may write to a tensor without saying so.
  const bool is_aten = schema.name().starts_with("aten::");
  TORCH_CHECK_NOT_IMPLEMENTED(op.hasKernelForDispatchKey(OnHost) && is_aten && !is_view, op.operator_name(),
                              " doesn't take sparse ", layout, " tensors on metalops; call to_dense() first");
  note_fallback(c10::str(op.operator_name(), "(sparse)"));

  const auto arguments = std::span(*stack).last(schema.arguments().size());
  std::optional<c10::Device> device;
  std::vector<std::pair<at::Tensor, at::Tensor>> written;
  const auto to_host = [&](const at::Tensor& tensor) {
    if (!tensor.defined() || !tensor.is_privateuseone()) return tensor;
    device = tensor.device();
    return tensor.cpu();
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    c10::IValue& argument = arguments[i];
    if (argument.isTensor()) {
      const at::Tensor ours = argument.toTensor();
      argument = to_host(ours);
      if (schema.is_mutable({c10::SchemaArgType::input, i})) written.emplace_back(ours, argument.toTensor());
    } else if (argument.isTensorList()) {
      argument = c10::fmap(argument.toTensorVector(), to_host);
    } else if (argument.isDevice()) {
      device = std::exchange(argument, c10::Device(c10::kCPU)).toDevice();
    }
  }
  op.callBoxed(stack);
  for (const auto& [ours, host] : written) write_back(ours, host);
  for (c10::IValue& result : std::span(*stack).last(schema.returns().size())) {
    if (!result.isTensor() || !result.toTensor().defined()) continue;
    const auto given = std::ranges::find_if(
        written, [&](const auto& pair) { return pair.second.is_same(result.toTensor()); });
    result = given != written.end() ? given->first : result.toTensor().to(device.value());
  }
}

void refuse_strided_nested(const c10::OperatorHandle& op, torch::jit::Stack*) {
  TORCH_CHECK_NOT_IMPLEMENTED(
      false, op.operator_name(),
      " doesn't take strided nested tensors on metalops; make them with layout=torch.jagged");
}

TORCH_LIBRARY_IMPL(_, SparsePrivateUse1, library) {
  at::native::flatten_indices_stub.set_privateuse1_dispatch_ptr(&flatten_indices);
  library.fallback(
      torch::CppFunction::makeFromBoxedFunction<&fall_back_sparse<c10::DispatchKey::SparseCPU>>());
}

TORCH_LIBRARY_IMPL(_, SparseCsrPrivateUse1, library) {
  library.fallback(
      torch::CppFunction::makeFromBoxedFunction<&fall_back_sparse<c10::DispatchKey::SparseCsrCPU>>());
}

TORCH_LIBRARY_IMPL(_, NestedTensorPrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&refuse_strided_nested>());
}

}  // namespace
}  // namespace metalops
