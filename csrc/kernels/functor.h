// The Slang structs that plug into a generic kernel: map, foreach, draw, reduce or scan.
#pragma once

#include "runtime/launch.h"

namespace metalops {

// Names a struct, and the fields that get a launch's inputs and scalars, at most four of each. They must be
// all of its fields. A Functor must be static: kernels refer to it.
class Functor {
 public:
  using Fields = std::initializer_list<const char*>;
  struct Options {
    // What the kernel raises where the struct's `fails()` is true.
    const Fault* fault = nullptr;
    // For `map`: a number on the CPU keeps the precision of T, where it would be rounded to a half type.
    bool wide_scalars = false;
  };
  // A `struct Generated` that the build has made from a manifest entry.
  struct Generated {
    const char* op;
    const char* slang;
  };
  static constexpr size_t kMaxFields = 4;

  // `file` is under shaders/.
  Functor(const char* file, const char* name, Fields inputs, Fields scalars = {})
      : Functor(file, name, inputs, scalars, Options{}) {}
  Functor(const char* file, const char* name, Fields inputs, Fields scalars, Options options);
  Functor(Generated code, Fields inputs, Fields scalars, Options options);

  // Gives the kernel the alias `Functor`, and `makeFunctor(T inputs[4], Number scalars[4])`.
  Launch& plug_into(Launch& launch) const { return launch.source(name, source_.c_str()); }

  const char* name;
  int inputs;
  Options options;

 private:
  std::string source_;
};

// The names under which a kernel is given its inputs' dtypes.
constexpr const char* kInputTypes[Functor::kMaxFields] = {"In0", "In1", "In2", "In3"};

}  // namespace metalops
