// What a GPU can do. It is all that an op knows of one.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>

namespace metalops::gpu {

using Address = uint64_t;

// In order of preference.
enum class Kind { Discrete, Integrated, Software };

// What a device's pipelines are made from.
enum class Target { Spirv, Msl };

// A subgroup multiplies m x k by k x n.
struct MatrixShape {
  uint32_t m = 16, n = 16, k = 16;
};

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
  uint32_t subgroup_size = 0;  // in a group of up to `max_subgroups` of them; see `subgroup_size_in`
  uint32_t max_subgroups = UINT32_MAX;
  uint32_t registers = 256;    // of 32 bits, that a thread can have at that size
  uint32_t compute_units = 0;  // an estimate where the driver doesn't tell
  uint32_t loop_limit = 0;     // unless 0, the driver ends a thread's loops after so many turns in all
  bool reports_spills = false;
  bool ieee_division = false;  // division and square root round correctly
  bool float16 = true;         // arithmetic; any device can store it
  bool float64 = false;
  bool atomic_float32 = false;
  bool atomic_int64 = false;
  bool integer_dot = false;  // one instruction multiplies four pairs of signed bytes
  MatrixShape matrix_shape;  // of the two kinds of cooperative matrices below, which sum in float32
  bool matrix_float16 = false;
  bool matrix_bfloat16 = false;
  MatrixShape matrix_int8 = {0, 0, 0};  // which sum in int32; all 0 if there are none
  bool matrix_8x8 = false;              // 8x8x8 subgroup products, accumulated in float32

  bool has_few_registers() const { return registers < 256; }
  // A group with too many threads for that size gets wider subgroups.
  uint32_t subgroup_size_in(uint32_t group_size) const {
    return std::max(subgroup_size, std::bit_ceil((group_size - 1) / max_subgroups + 1));
  }
};

}  // namespace metalops::gpu
