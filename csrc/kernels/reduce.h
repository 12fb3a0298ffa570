// The launcher of reductions. Mirrors shaders/kernels/reduce.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include <bitset>

#include "kernels/functor.h"

namespace metalops {

// An IReducer, of shaders/kernels/reducer.slang. It has at most two scalars.
struct Reducer : Functor {
  // The fields of its State, which sizes the partial results.
  struct State {
    int numbers = 1;
    bool indexed = false;  // an index follows the numbers, and is the second result
  };

  Reducer(const char* file, const char* name, Fields inputs = {"x"}, Fields scalars = {})
      : Reducer(file, name, inputs, scalars, State{}) {}
  Reducer(const char* file, const char* name, Fields inputs, Fields scalars, State state)
      : Functor(file, name, inputs, scalars), fields(state.numbers + state.indexed), indexed(state.indexed) {}

  Launch& plug_into(Launch& launch) const {
    return Functor::plug_into(launch).constant("Fields", fields).flag("Indexed", indexed);
  }

  int fields;
  bool indexed;
};

extern const Reducer kSum;
extern const Reducer kProduct;
extern const Reducer kLength;  // the Euclidean norm
extern const Reducer kDot;     // of two inputs

// Bit d is set if dimension d is reduced.
using DimMask = std::bitset<64>;
constexpr DimMask kAllDims(~uint64_t{0});

// Reduces the inputs, which are broadcast to the first one's shape and converted to `common`. An output has
// that shape, with the reduced dimensions either left out or of size 1; it may be undefined if it isn't
// wanted. Indices count through the reduced dimensions in row-major order. The result is the same on every
// run.
void reduce(const Reducer& reducer, at::TensorList outputs, at::TensorList inputs, DimMask dims,
            c10::ScalarType common, std::array<double, 2> scalars = {});

}  // namespace metalops
