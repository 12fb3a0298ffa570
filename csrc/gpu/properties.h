// What a GPU can do. It is all that an op knows of one.
#pragma once

#include <cstdint>
#include <string>

namespace metalops::gpu {

using Address = uint64_t;

// In order of preference.
enum class Kind { Discrete, Integrated, Software };

// What a device's pipelines are made from.
enum class Target { Spirv, Msl };

struct Properties {
  std::string name;
  std::string driver;
  Kind kind = Kind::Software;
  Target target = Target::Spirv;
  uint64_t total_memory = 0;
  uint64_t max_allocation = 0;
  uint32_t shared_memory = 0;
  uint32_t max_argument_bytes = 0;
  uint32_t max_groups = 0;  // along x; 65535 along y is taken for granted
  uint32_t max_group_size = 0;
  uint32_t subgroup_size = 0;
  uint32_t compute_units = 0;  // an estimate where the driver doesn't tell
  uint32_t loop_limit = 0;     // unless 0, the driver ends a thread's loops after so many turns in all
  bool ieee_division = false;  // division and square root round correctly
  bool float64 = false;
  bool atomic_float32 = false;
  bool atomic_int64 = false;
  bool matrix_float16 = false;  // 16x16x16 subgroup products, accumulated in float32
  bool matrix_bfloat16 = false;
  bool matrix_8x8 = false;  // 8x8x8 subgroup products, accumulated in float32
};

}  // namespace metalops::gpu
