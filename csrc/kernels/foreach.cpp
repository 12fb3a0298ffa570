#include "kernels/foreach.h"

#include <ATen/EmptyTensor.h>

#include "kernels/tensor_table.h"
#include "torch/allocator.h"

namespace metalops {
namespace {

constexpr int64_t kNoOperand = 4;

// The operands' first list, if they all suit the kernel.
std::optional<at::TensorList> leading_list(c10::ArrayRef<ListOperand> operands) {
  const auto lead =
      std::get<at::TensorList>(operands[std::holds_alternative<at::TensorList>(operands[0]) ? 0 : 1]);
  const auto suits = [&](const ListOperand& operand) {
    if (const auto* list = std::get_if<at::TensorList>(&operand))
      return list->data() == lead.data() ? list->size() == lead.size()
                                         : std::ranges::equal(*list, lead, same_layout);
    if (const auto* numbers = std::get_if<c10::ArrayRef<c10::Scalar>>(&operand))
      return numbers->size() == lead.size() && std::ranges::all_of(*numbers, is_real);
    if (const auto* number = std::get_if<c10::Scalar>(&operand)) return is_real(*number);
    const auto& single = std::get<at::Tensor>(operand);
    // Beside another 0-dim tensor, its dtype takes part in promotion.
    const bool promotes = single.dtype() != lead[0].dtype() &&
                          std::ranges::any_of(lead, [](const at::Tensor& t) { return t.dim() == 0; });
    return single.dim() == 0 && single.is_floating_point() && !promotes &&
           (single.is_cpu() || single.device() == lead[0].device());
  };
  return is_uniform(lead) && std::ranges::all_of(operands, suits) ? std::optional(lead) : std::nullopt;
}

void run_each(const Functor& functor, at::TensorList outputs, c10::ArrayRef<ListOperand> operands) {
  const c10::ScalarType dtype = outputs[0].scalar_type();
  const auto bits = [&](const c10::Scalar& number) -> uint64_t {
    return dtype == c10::kDouble ? value_bits(number, dtype)
                                 : std::bit_cast<uint32_t>(static_cast<float>(number.toDouble()));
  };
  TensorTable table;
  table.add(outputs, TensorTable::kStore);
  std::array<c10::Scalar, kNoOperand> numbers{1, 1, 1, 1};
  std::vector<uint64_t> extras;
  at::Tensor single;
  int64_t listed = 0, per_entry = kNoOperand, from_single = kNoOperand;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (const auto* list = std::get_if<at::TensorList>(&operands[i])) {
      table.add(*list, TensorTable::kLoad);
      listed |= 1 << i;
    } else if (const auto* own = std::get_if<c10::ArrayRef<c10::Scalar>>(&operands[i])) {
      std::ranges::transform(*own, std::back_inserter(extras), bits);
      per_entry = i;
    } else if (const auto* tensor = std::get_if<at::Tensor>(&operands[i]); tensor && !tensor->is_cpu()) {
      single = *tensor;
      from_single = i;
    } else {
      numbers[i] = tensor ? tensor->item() : std::get<c10::Scalar>(operands[i]);
    }
  }
  table.run(
      "kernels/foreach",
      [&](Launch& launch) {
        functor.plug_into(launch)
            .type("Single", single.defined() ? single.scalar_type() : c10::kFloat)
            .constant("Listed", listed);
        for (const c10::Scalar& number : numbers) launch.scalar_bits("numbers", bits(number), dtype);
        launch.read("single", single).u32("perEntry", per_entry).u32("fromSingle", from_single);
      },
      extras);
}

}  // namespace

bool is_uniform(at::TensorList list) {
  constexpr DtypeSet kFloating = dtype_set(c10::kHalf, c10::kBFloat16, c10::kFloat, c10::kDouble);
  return !list.empty() && list[0].is_privateuseone() && contains(kFloating, list[0].scalar_type()) &&
         std::ranges::all_of(list, [&](const at::Tensor& tensor) {
           return tensor.dtype() == list[0].dtype() && tensor.device() == list[0].device() &&
                  tensor.numel() <= kMaxIndex && same_layout(tensor, tensor);
         });
}

bool is_real(const c10::Scalar& number) {
  return !number.isComplex() && !number.isBoolean();
}

std::optional<std::vector<at::Tensor>> try_each(const Functor& functor, c10::ArrayRef<ListOperand> operands) {
  const auto lead = leading_list(operands);
  if (!lead) return std::nullopt;
  std::vector<at::Tensor> outputs;
  outputs.reserve(lead->size());
  for (const at::Tensor& like : *lead) {
    outputs.emplace_back(at::detail::empty_strided_generic(like.sizes(), like.strides(), torch_allocator(),
                                                           c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                                           like.scalar_type()));
  }
  run_each(functor, outputs, operands);
  return outputs;
}

bool try_each_in_place(const Functor& functor, c10::ArrayRef<ListOperand> operands) {
  const auto lead = leading_list(operands);
  if (!lead) return false;
  // Autograd does this itself only for single tensors.
  for (const at::Tensor& tensor : *lead) tensor.unsafeGetTensorImpl()->bump_version();
  run_each(functor, *lead, operands);
  return true;
}

}  // namespace metalops
