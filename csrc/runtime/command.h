// What a launch hands to the runtime.
#pragma once

#include <c10/util/SmallVector.h>

#include "gpu/properties.h"

namespace metalops {

// One variant of a shader. Its strings are literals, compared by address so that a launch hashes no text.
struct KernelKey {
  // Groups past the device's limit are folded into rows of this many.
  static constexpr uint32_t kGridWidth = 32768;
  // The group count and the number 2, which come before a kernel's own arguments.
  static constexpr uint32_t kHeaderBytes = 8;

  struct Definition {
    enum class Kind { Constant, Flag, Type, Include, Source } kind;
    const char* name;
    const char* text;
    int64_t value;

    bool operator==(const Definition&) const = default;
  };

  const char* shader;
  uint32_t group_size = 0;
  uint32_t argument_bytes = 0;
  // A hash of the arguments' names and types, so that each way of passing them is checked once.
  uint64_t signature = 0;
  bool portable = true;  // false if it uses a capability that Metal lacks
  // Whether it reports loops that the driver has cut short, at an address that follows its arguments.
  bool checks_loops = false;
  c10::SmallVector<Definition, 24> definitions = {};

  bool operator==(const KernelKey&) const = default;

  struct Hash {
    size_t operator()(const KernelKey& key) const;
  };
};

// Bytes that a command reads or writes.
struct Access {
  gpu::Address begin, end;
  bool writes;
  uint64_t partition = 0;  // writes of one partition other than 0 are known to touch different bytes
};

// An error that only a kernel can see, such as an index out of range. Must outlive the process's work.
struct Fault {
  enum class Type { Runtime, Index } type;
  const char* message;
};

}  // namespace metalops
