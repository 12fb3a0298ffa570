// bitsandbytes' NF4 and FP4.
#include "generated/packed/bitsandbytes.h"

#include <ATen/ops/linear.h>

#include <bit>

#include "kernels/gemm.h"
#include "ops/packed/weight.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The scales of so many groups share a scale of their own, if they are quantised.
constexpr int64_t kGroupsPerScale = 256;

struct NestedScales {
  Tensor codes, levels, offset;
};

// All `count` elements, as one row.
PackedWeight four_bit(const Tensor& codes, int64_t count, const Tensor& scales, int64_t group_size,
                      std::string_view type, const NestedScales& nested = {}) {
  constexpr const char* kFormats[][2] = {{"FourBit<false, false>", "FourBit<false, true>"},
                                         {"FourBit<true, false>", "FourBit<true, true>"}};
  TORCH_CHECK(type == "nf4" || type == "fp4", "quant_type must be nf4 or fp4, got ", type);
  TORCH_CHECK(group_size >= 32 && std::has_single_bit<uint64_t>(group_size),
              "blocksize must be a power of two from 32, got ", group_size);
  TORCH_CHECK(count <= kMaxIndex, "metalops: a 4-bit weight has at most ", kMaxIndex,
              " elements, but this one has ", count);
  const int64_t groups = ceil_div(count, group_size);
  const bool is_nested = nested.codes.defined();
  const auto holds = [](const Tensor& tensor, c10::ScalarType dtype, int64_t least) {
    return tensor.defined() && tensor.scalar_type() == dtype && tensor.numel() >= least;
  };
  TORCH_CHECK(
      int64_t(codes.nbytes()) >= ceil_div(count, 2) &&
          holds(scales, c10::kFloat, ceil_div(groups, is_nested ? kGroupsPerScale : 1)) &&
          (!is_nested || (holds(nested.codes, c10::kByte, groups) && holds(nested.levels, c10::kFloat, 256) &&
                          holds(nested.offset, c10::kFloat, 1))),
      "the codes or the scales are too few, or of the wrong dtype, for a 4-bit weight of ", count,
      " elements");
  return {"ops/packed/plain",
          kFormats[type == "nf4"][is_nested],
          aligned(codes, 8),
          1,
          1,
          count,
          0,
          group_size,
          aligned(scales, 1),
          aligned(nested.codes, 1),
          aligned(nested.levels, 1),
          nested.offset};
}

// A last pack may stick out of the codes, but stays within the last group.
Tensor unpack_flat(PackedWeight weight, c10::ScalarType dtype) {
  const int64_t count = std::exchange(weight.columns, round_up(weight.columns, Gemm::pack_size(dtype)));
  return weight.unpack({}, dtype).narrow(1, 0, count);
}

}  // namespace

Tensor dequantize_4bit(const Tensor& codes, const Tensor& absmax, int64_t blocksize,
                       std::string_view quant_type, at::IntArrayRef shape, c10::ScalarType dtype) {
  TORCH_CHECK(contains(kUnpackedDtypes, dtype),
              "4-bit weights unpack to float32, float16 or bfloat16, not to ", dtype);
  return unpack_flat(four_bit(codes, c10::multiply_integers(shape), absmax, blocksize, quant_type), dtype)
      .view(shape);
}

Tensor gemm_4bit(const Tensor& input, const Tensor& codes, at::IntArrayRef shape, const Tensor& absmax,
                 int64_t blocksize, std::string_view quant_type, const std::optional<Tensor>& bias,
                 const std::optional<Tensor>& absmax_8bit, const std::optional<Tensor>& absmax_code,
                 const std::optional<Tensor>& absmax_offset) {
  TORCH_CHECK(shape.size() == 2 && input.dim() > 0,
              "gemm_4bit: expected a weight of [N, K], but its size is ", shape);
  const Tensor x = input.reshape({-1, input.size(-1)}), biases = aligned(bias.value_or(Tensor()), 1);
  check_input("gemm_4bit", x, shape[1]);
  TORCH_CHECK(!biases.defined() || (biases.dtype() == x.dtype() && biases.numel() == shape[0]),
              "gemm_4bit: expected ", shape[0], " biases of the input's dtype");
  PackedWeight weight = four_bit(
      codes, shape[0] * shape[1], absmax, blocksize, quant_type,
      {absmax_8bit.value_or(Tensor()), absmax_code.value_or(Tensor()), absmax_offset.value_or(Tensor())});
  // Its rows would start in the middle of a run.
  if (shape[1] % kUnit) return at::linear(input, unpack_flat(weight, x.scalar_type()).view(shape), bias);
  weight.rows = shape[0];
  weight.columns = shape[1];
  at::DimVector sizes(input.sizes());
  sizes.back() = shape[0];
  return weight.linear(x, {x.scalar_type(), {}, biases}).view(sizes);
}

}  // namespace metalops::ops
