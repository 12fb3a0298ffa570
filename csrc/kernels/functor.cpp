#include "kernels/functor.h"

namespace metalops {
namespace {

std::string assignments(Functor::Fields fields, const char* array) {
  TORCH_INTERNAL_ASSERT(fields.size() <= Functor::kMaxFields);
  std::string lines;
  for (size_t i = 0; i < fields.size(); ++i)
    lines += c10::str("  functor.", fields.begin()[i], " = ", array, "[", i, "];\n");
  return lines;
}

std::string binding(const char* name, Functor::Fields inputs, Functor::Fields scalars) {
  return c10::str("\ntypealias Functor = ", name, ";\n",
                  "[ForceInline] Functor makeFunctor(T inputs[4], Number scalars[4]) {\n",
                  "  static_assert(sizeof(Functor) == ", inputs.size(), " * sizeof(T) + ", scalars.size(),
                  " * sizeof(Number), \"the host names only some fields of ", name, "\");\n",
                  "  Functor functor = {};\n", assignments(inputs, "inputs"), assignments(scalars, "scalars"),
                  "  return functor;\n}");
}

}  // namespace

Functor::Functor(const char* file, const char* name, Fields inputs, Fields scalars, Options options)
    : name(name),
      inputs(inputs.size()),
      options(options),
      source_(c10::str("#include \"", file, ".slang\"", binding(name, inputs, scalars))) {}

Functor::Functor(Generated code, Fields inputs, Fields scalars, Options options)
    : name(code.op),
      inputs(inputs.size()),
      options(options),
      source_(code.slang + binding("Generated", inputs, scalars)) {}

}  // namespace metalops
