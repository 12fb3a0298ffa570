// What a launch hands to the runtime.
#pragma once

#include <c10/util/SmallVector.h>

#include <cstring>

#include "gpu/gpu.h"

namespace metalops {

// One variant of a shader. Its strings are literals, compared by address so that a launch hashes no text.
struct KernelKey {
  // Groups past the device's limit are folded into rows of this many.
  static constexpr uint32_t kGridWidth = 32768;
  // The range of groups to run, which comes before a kernel's own arguments.
  static constexpr uint32_t kHeaderBytes = 8;
  // What follows them in a kernel that checks its loops: a fault's address, and the number 2.
  static constexpr uint32_t kLoopCheckBytes = 16;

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
  // Whether it reports loops that the driver has cut short.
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

// Bounds on a command's work, in float32 operations or what takes as long.
struct Cost {
  // About as many as a GPU does while it moves a byte: 13 on an H100, and 30 on a laptop's.
  static constexpr double kPerByte = 20;

  static Cost exactly(double operations) { return {operations, operations}; }
  static Cost of_copy(size_t bytes) { return exactly(2 * kPerByte * bytes); }
  Cost operator*(double share) const { return {least * share, most * share}; }
  void operator+=(Cost other) { *this = {least + other.least, most + other.most}; }

  double least = 0, most = 0;
};

struct Kernel;

struct Dispatch {
  const Kernel& kernel;
  std::span<std::byte> arguments;  // the stream fills in the header
  std::span<const Access> accesses;
  uint32_t groups;
  Cost cost;

  // Has the arguments name these groups, and returns their grid.
  gpu::Grid select(uint32_t first, uint32_t count, const gpu::Properties& device) const {
    const uint32_t header[] = {first, first + count};
    std::memcpy(arguments.data(), header, sizeof(header));
    constexpr uint32_t kWidth = KernelKey::kGridWidth;
    return count <= device.max_groups ? gpu::Grid{count, 1}
                                      : gpu::Grid{kWidth, (count + kWidth - 1) / kWidth};
  }
};

// An error that only a kernel can see, such as an index out of range. Must outlive the process's work.
struct Fault {
  enum class Type { Runtime, Index } type;
  const char* message;
};

}  // namespace metalops
