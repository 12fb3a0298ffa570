#include "runtime/dtype.h"

#include <ATen/Dispatch_v2.h>

#include <cstring>

#include "compat/ops.h"

namespace metalops {

using enum c10::ScalarType;

const char* shader_type(c10::ScalarType dtype) {
  static const auto kNames = [] {
    constexpr std::pair<c10::ScalarType, const char*> pairs[] = {{Bool, "Bool"},
                                                                 {Byte, "U8"},
                                                                 {UInt16, "U16"},
                                                                 {UInt32, "U32"},
                                                                 {UInt64, "U64"},
                                                                 {Char, "I8"},
                                                                 {Short, "I16"},
                                                                 {Int, "I32"},
                                                                 {Long, "I64"},
                                                                 {Half, "F16"},
                                                                 {BFloat16, "BF16"},
                                                                 {Float, "F32"},
                                                                 {Double, "F64"},
                                                                 {ComplexFloat, "C64"},
                                                                 {ComplexDouble, "C128"},
                                                                 {Float8_e4m3fn, "F8E4M3"},
                                                                 {Float8_e5m2, "F8E5M2"},
                                                                 {Float8_e4m3fnuz, "F8E4M3UZ"},
                                                                 {Float8_e5m2fnuz, "F8E5M2UZ"}};
    std::array<const char*, static_cast<size_t>(NumOptions)> names{};
    for (const auto& [type, name] : pairs) names[static_cast<size_t>(type)] = name;
    if (compat::float8_e4m3fn_saturates()) names[static_cast<size_t>(Float8_e4m3fn)] = "F8E4M3Saturating";
    return names;
  }();
  return kNames[static_cast<size_t>(dtype)];
}

const std::vector<c10::ScalarType>& shader_dtypes() {
  static const auto kDtypes = [] {
    std::vector<c10::ScalarType> named;
    for (int i = 0; i < static_cast<int>(NumOptions); ++i) {
      if (shader_type(c10::ScalarType(i))) named.push_back(c10::ScalarType(i));
    }
    return named;
  }();
  return kDtypes;
}

c10::ScalarType bits_type(size_t element_size) {
  TORCH_INTERNAL_ASSERT(element_size <= 8);
  return element_size == 1 ? Byte : element_size == 2 ? UInt16 : element_size == 4 ? UInt32 : UInt64;
}

c10::ScalarType value_type(c10::ScalarType dtype) {
  if (c10::elementSize(dtype) >= 4) return dtype;
  return c10::isFloatingType(dtype) ? Float : Int;
}

uint64_t element_bits(const c10::Scalar& value, c10::ScalarType dtype) {
  uint64_t bits = 0;
  AT_DISPATCH_V2(dtype, "scalar", AT_WRAP([&] {
                   const auto element = value.to<scalar_t>();
                   std::memcpy(&bits, &element, sizeof(element));
                 }),
                 AT_EXPAND(AT_ALL_TYPES), AT_EXPAND(AT_FLOAT8_TYPES), AT_EXPAND(AT_BAREBONES_UNSIGNED_TYPES),
                 c10::kBool, c10::kHalf, c10::kBFloat16, c10::kComplexHalf, c10::kComplexFloat);
  return bits;
}

uint64_t value_bits(const c10::Scalar& value, c10::ScalarType dtype) {
  if (c10::isFloatingType(dtype)) return element_bits(value, value_type(dtype));
  const uint64_t bits = element_bits(value, dtype);
  if (dtype == Char) return static_cast<uint32_t>(static_cast<int8_t>(bits));
  return dtype == Short ? static_cast<uint32_t>(static_cast<int16_t>(bits)) : bits;
}

}  // namespace metalops
