// Element-wise ops over lists of tensors. Mirrors shaders/kernels/foreach.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include <variant>

namespace metalops {

// One Slang expression over the operands a, b, c and d, of which the absent ones are 1. The manifest's `each`
// becomes one. It must be static: kernels refer to it.
struct ListFunctor {
  ListFunctor(const char* name, const char* expression)
      : name(name), source(c10::str("T compute(T a, T b, T c, T d) { return T(", expression, "); }")) {}

  const char* name;
  std::string source;
};

// A tensor or a number for each entry, or one for all of them.
using ListOperand = std::variant<at::TensorList, c10::ArrayRef<c10::Scalar>, at::Tensor, c10::Scalar>;

// Whether the tensors are dense, on this device and of one floating dtype, as a TensorTable needs them.
bool is_uniform(at::TensorList list);
bool is_real(const c10::Scalar& number);

// Both do nothing, and say so, unless the lists are of one floating dtype and their tensors lie alike. The op
// must then run tensor by tensor.
std::optional<std::vector<at::Tensor>> try_each(const ListFunctor& functor,
                                                c10::ArrayRef<ListOperand> operands);
bool try_each_in_place(const ListFunctor& functor, c10::ArrayRef<ListOperand> operands);

}  // namespace metalops
