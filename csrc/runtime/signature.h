// A launch's arguments, and their check against the shader's `struct Args`.
#pragma once

#include <c10/core/ScalarType.h>

#include <span>
#include <string_view>

namespace metalops {

// What a launch notes of each argument. Its strings are literals.
struct Argument {
  enum class Kind : uint8_t {
    Input,
    Output,
    Scalar,
    Indexer,
    Divisor,
    Fault,
    UInt,
    Int,
    UInt64,
    Float,
    Enter,   // the arguments up to the matching Leave are members of this one
    Leave,   //
    Unused,  // the remaining elements of this array, which end at `offset`
  };

  const char* name;
  uint16_t offset;
  Kind kind;
  c10::ScalarType dtype;   // of a tensor or a Scalar; Undefined for a null pointer
  uint8_t rank, operands;  // of an Indexer
};

// Raises, with the argument's name, unless each has the name, type, role and offset that the shader declares.
// `declared` is the reflection that `compile` gave.
void check_arguments(const char* shader, std::span<const Argument> arguments, std::string_view declared);

}  // namespace metalops
