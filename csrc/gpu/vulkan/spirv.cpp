#include "gpu/vulkan/spirv.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

namespace metalops::gpu::vulkan {
namespace {

// Numbers from the SPIR-V specification.
enum Op : uint32_t {
  kSource = 3,
  kName = 5,
  kExecutionMode = 16,
  kCapability = 17,
  kTypeVoid = 19,
  kTypeFloat = 22,
  kTypeForwardPointer = 39,
  kDecorate = 71,
  kFAdd = 129,
  kFSub = 131,
  kFMul = 133,
  kFDiv = 136,
  kVectorTimesScalar = 142,
  kFOrdEqual = 180,
  kFUnordGreaterThanEqual = 191,
};
constexpr uint32_t kNoContraction = 42;
constexpr uint32_t kFloat16 = 9;  // a capability
constexpr size_t kHeaderWords = 5;

struct Control {
  FloatControl FloatControls::* offer;
  uint32_t capability, mode;
};
constexpr Control kControls[] = {{&FloatControls::subnormals, 4464, 4459},
                                 {&FloatControls::special_values, 4466, 4461},
                                 {&FloatControls::round_to_even, 4467, 4462}};

using Instruction = std::span<const uint32_t>;

uint32_t opcode(Instruction instruction) {
  return instruction[0] & 0xffff;
}

// Comparisons count: Mesa rewrites `!(a < b)` as `a >= b` unless they are marked too.
bool is_float_arithmetic(uint32_t op) {
  return op == kFAdd || op == kFSub || op == kFMul || op == kFDiv || op == kVectorTimesScalar ||
         (op >= kFOrdEqual && op <= kFUnordGreaterThanEqual);
}

bool can_have(const FloatControl& control, uint32_t width, const std::set<uint32_t>& widths_in_use) {
  const auto index = [](uint32_t bits) { return std::countr_zero(bits) - 4; };
  return std::ranges::all_of(widths_in_use, [&](uint32_t other) {
    const bool matters = other == width || (control.tied[index(width)] && control.tied[index(other)]);
    return !matters || control.supported[index(other)];
  });
}

}  // namespace

bool computes_in_float16(std::span<const uint32_t> module) {
  for (size_t at = kHeaderWords; opcode(module.subspan(at)) == kCapability; at += 2) {
    if (module[at + 1] == kFloat16) return true;
  }
  return false;
}

std::vector<uint32_t> with_strict_floats(std::string_view module, const FloatControls& controls) {
  std::vector<uint32_t> words(module.size() / 4);
  std::memcpy(words.data(), module.data(), words.size() * 4);

  std::vector<Instruction> instructions;
  std::set<uint32_t> widths;
  std::vector<uint32_t> arithmetic;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> 16) {
    const Instruction instruction = instructions.emplace_back(&words[at], words[at] >> 16);
    // A fourth word names another encoding than IEEE's, such as bfloat16.
    if (opcode(instruction) == kTypeFloat && instruction.size() == 3) widths.insert(instruction[2]);
    if (is_float_arithmetic(opcode(instruction))) arithmetic.push_back(instruction[2]);
  }

  std::vector<uint32_t> result(words.begin(), words.begin() + kHeaderWords);
  const auto emit = [&](Op op, std::initializer_list<uint32_t> operands) {
    result.push_back((operands.size() + 1) << 16 | op);
    result.insert(result.end(), operands);
  };
  std::vector<std::pair<uint32_t, uint32_t>> modes;
  for (const Control& control : kControls) {
    const size_t before = modes.size();
    for (const uint32_t width : widths) {
      if (can_have(controls.*control.offer, width, widths)) modes.emplace_back(control.mode, width);
    }
    if (modes.size() > before) emit(kCapability, {control.capability});
  }
  for (const Instruction instruction : instructions) {
    const uint32_t op = opcode(instruction);
    if (op == kSource) continue;  // validation layers older than Slang reject its language number
    if (op == kName) continue;    // Mesa 22 refuses OpCopyLogical between structs whose names differ
    if (op == kExecutionMode) {
      for (const auto& [mode, width] : modes) emit(kExecutionMode, {instruction[1], mode, width});
      modes.clear();
    }
    if (op >= kTypeVoid && op <= kTypeForwardPointer) {  // decorations end where types begin
      for (const uint32_t id : arithmetic) emit(kDecorate, {id, kNoContraction});
      arithmetic.clear();
    }
    result.insert(result.end(), instruction.begin(), instruction.end());
  }
  return result;
}

}  // namespace metalops::gpu::vulkan
