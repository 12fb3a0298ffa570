// Element-wise kernels. Mirrors shaders/kernels/map.slang.
#pragma once

#include <ATen/TensorIterator.h>

#include "kernels/functor.h"

namespace metalops {

// Its one input.
extern const Functor kIdentity;

// One operand of `map`: memory with its dtype, or a number.
struct MapOperand {
  c10::ScalarType dtype;
  gpu::Address address = 0;
  std::optional<uint64_t> value_bits = std::nullopt;
};

// The dtype that an iterator computes in.
c10::ScalarType compute_dtype(const at::TensorIteratorBase& iter);

// Inputs are converted to `common`. Those past the functor's own are ignored.
void map(const at::TensorIteratorBase& iter, c10::ScalarType common, const Functor& functor,
         c10::ArrayRef<c10::Scalar> scalars = {});

inline void map(const at::TensorIteratorBase& iter, const Functor& functor,
                c10::ArrayRef<c10::Scalar> scalars = {}) {
  map(iter, compute_dtype(iter), functor, scalars);
}

// Operand 0 is the output. Inputs are converted to `common`. The layout may be of any size.
void map(Layout layout, c10::ArrayRef<MapOperand> operands, c10::ScalarType common, const Functor& functor,
         c10::ArrayRef<c10::Scalar> scalars = {});

// The iterator of an element-wise op that PyTorch has no meta function for. `out` may be undefined.
// Real and RealFloating are Common and Floating, except that a complex input gives a real result.
enum class Result { Common, Floating, Boolean, Real, RealFloating };
at::TensorIterator pointwise(const at::Tensor& out, std::initializer_list<at::Tensor> inputs, Result result);

}  // namespace metalops
