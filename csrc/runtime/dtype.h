// PyTorch's dtypes as kernels see them. Mirrors shaders/lib/dtype.slang.
#pragma once

#include <c10/core/Scalar.h>
#include <c10/core/ScalarType.h>

namespace metalops {

// A set of dtypes, one bit each.
using DtypeSet = uint64_t;

template <class... Dtypes>
constexpr DtypeSet dtype_set(Dtypes... dtypes) {
  return (DtypeSet{0} | ... | (DtypeSet{1} << static_cast<int>(dtypes)));
}

constexpr bool contains(DtypeSet set, c10::ScalarType dtype) {
  return set & dtype_set(dtype);
}

// Its name in Slang, or null if kernels can only move its bits.
const char* shader_type(c10::ScalarType dtype);

// Those that have such a name.
const std::vector<c10::ScalarType>& shader_dtypes();

// The unsigned integer that moves elements of up to 8 bytes unchanged.
c10::ScalarType bits_type(size_t element_size);

// The dtype of its `Value`, in which kernels compute: float32 for half types, int32 for narrow integers.
c10::ScalarType value_type(c10::ScalarType dtype);

// `value` as an element of `dtype`, in the low bytes. Raises on overflow, as the CPU does.
uint64_t element_bits(const c10::Scalar& value, c10::ScalarType dtype);

// `value` as the `Value` of `dtype`, in the low bytes.
uint64_t value_bits(const c10::Scalar& value, c10::ScalarType dtype);

}  // namespace metalops
