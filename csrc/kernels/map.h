// Element-wise kernels. Mirrors shaders/kernels/map.slang.
#pragma once

#include <ATen/TensorIterator.h>

#include "runtime/launch.h"

namespace metalops {

// One Slang expression, of type T. The manifest's `expr` becomes one. It must be static: kernels refer to it.
struct Functor {
  struct Options {
    // A number on the CPU keeps the precision of T, where it would be rounded to a half type.
    bool wide_scalars = false;
    // A condition on the inputs, and what it raises.
    const char* fails = "false";
    const Fault* fault = nullptr;
  };
  using Names = std::initializer_list<const char*>;

  // At most four inputs and four scalars.
  Functor(const char* name, Names inputs, Names scalars, const char* expression, Options options);
  Functor(const char* name, Names inputs, Names scalars, const char* expression)
      : Functor(name, inputs, scalars, expression, Options{}) {}

  const char* name;
  int inputs;
  Options options;
  std::string source;
};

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
