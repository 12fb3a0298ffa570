// The launcher of reductions. Mirrors shaders/kernels/reduce.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include <bitset>

#include "runtime/launch.h"

namespace metalops {

// A way to combine elements, as Slang expressions. Each gives a State (lib/team.slang) or its members: up to
// three numbers of type T, then an index. It must be static: kernels refer to it.
struct Reducer {
  struct Parts {
    std::initializer_list<const char*> inputs = {"x"};
    int fields = 1;
    bool indexed = false;
    const char* helpers = nullptr;  // a file under shaders/reducers
    const char* identity = "0";
    const char* lift = "x";           // from the inputs, their `index`, and the scalars s0 and s1
    const char* merge = "a.x + b.x";  // from the states a and b
    const char* finish = "a";         // from a, s0 and s1. The outputs get x, and then y or the index.
  };

  Reducer(const char* name, const Parts& parts);

  // Defines Reducer, Fields and Indexed.
  Launch& pass_to(Launch& launch) const;

  const char* name;
  int fields;
  bool indexed;
  std::string source;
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
