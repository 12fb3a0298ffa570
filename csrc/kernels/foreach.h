// Element-wise ops over lists of tensors. Mirrors shaders/kernels/foreach.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include <variant>

#include "kernels/functor.h"

namespace metalops {

// A tensor or a number for each entry, or one for all of them.
using ListOperand = std::variant<at::TensorList, c10::ArrayRef<c10::Scalar>, at::Tensor, c10::Scalar>;

// Whether the tensors are dense, on this device and of one floating dtype, as a TensorTable needs them.
bool is_uniform(at::TensorList list);
bool is_real(const c10::Scalar& number);

// The functor's four inputs are the operands, and 1 for those that are absent.
// Both do nothing, and say so, unless the lists are of one floating dtype and their tensors have one layout.
// The op must then run tensor by tensor.
std::optional<std::vector<at::Tensor>> try_each(const Functor& functor, c10::ArrayRef<ListOperand> operands);
bool try_each_in_place(const Functor& functor, c10::ArrayRef<ListOperand> operands);

}  // namespace metalops
