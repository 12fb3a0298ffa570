// Products of GGUF's blocks. torch_metalops/_gguf/ops.py defines these ops.
#include "generated/packed/gguf.h"

#include <numeric>

#include "kernels/gemm.h"
#include "ops/packed/weight.h"

namespace metalops::ops {
namespace {

using at::Tensor;

struct BlockType {
  int64_t number;  // in the file
  const char* format;
  int64_t length, bytes;
};

constexpr BlockType kBlockTypes[] = {{2, "Q4_0", 32, 18},    {3, "Q4_1", 32, 20},    {6, "Q5_0", 32, 22},
                                     {7, "Q5_1", 32, 24},    {8, "Q8_0", 32, 34},    {10, "Q2_K", 256, 84},
                                     {11, "Q3_K", 256, 110}, {12, "Q4_K", 256, 144}, {13, "Q5_K", 256, 176},
                                     {14, "Q6_K", 256, 210}, {20, "IQ4_NL", 32, 18}, {23, "IQ4_XS", 256, 136},
                                     {39, "MXFP4", 32, 17}};

}  // namespace

PackedWeight gguf_weight(const Tensor& blocks, int64_t number, int64_t rank) {
  const auto type = std::ranges::find(kBlockTypes, number, &BlockType::number);
  TORCH_CHECK_VALUE(type != std::end(kBlockTypes), "metalops has no decoder for GGUF's block type ", number);
  TORCH_CHECK(blocks.scalar_type() == c10::kByte && blocks.dim() == rank && blocks.numel() > 0 &&
                  blocks.size(-1) % type->bytes == 0,
              "expected ", rank, " dimensions of uint8, whose rows are ", type->format, " blocks of ",
              type->bytes, " bytes, but got ", blocks.scalar_type(), " of size ", blocks.sizes());
  return {.shader = "ops/packed/gguf",
          .format = type->format,
          .codes = aligned(blocks, std::gcd(type->bytes, 16)),
          .experts = rank == 3 ? blocks.size(0) : 1,
          .rows = blocks.size(-2),
          .columns = blocks.size(-1) / type->bytes * type->length,
          .pitch = blocks.size(-1)};
}

Tensor gguf_linear(const Tensor& x, const Tensor& blocks, int64_t type) {
  const PackedWeight weight = gguf_weight(blocks, type);
  check_input("gguf_linear", x, weight.columns);
  return weight.linear(x, {x.scalar_type()});
}

Tensor gguf_linear_backward(const Tensor& grad, const Tensor& blocks, int64_t type) {
  const PackedWeight weight = gguf_weight(blocks, type);
  check_input("gguf_linear_backward", grad, weight.rows);
  return weight.linear_backward(grad);
}

Tensor gguf_routed(const Tensor& x, const Tensor& blocks, const Tensor& ids, int64_t type, bool transposed) {
  const PackedWeight weight = gguf_weight(blocks, type, 3);
  check_input("gguf_routed", x, transposed ? weight.columns : weight.rows);
  TORCH_CHECK(ids.dim() == 2 && ids.size(0) == x.size(0) && c10::isIntegralType(ids.scalar_type(), false),
              "gguf_routed: expected integer ids with a row for each of the input's, but got ",
              ids.scalar_type(), " of size ", ids.sizes());
  return weight.routed(x, ids, transposed);
}

Tensor gguf_rows(const Tensor& blocks, const std::optional<Tensor>& indices, int64_t type,
                 c10::ScalarType dtype) {
  TORCH_CHECK(contains(kUnpackedDtypes, dtype),
              "gguf_rows: blocks unpack to float32, float16 or bfloat16, not to ", dtype);
  TORCH_CHECK(!indices || c10::isIntegralType(indices->scalar_type(), false),
              "gguf_rows: expected integer indices");
  return gguf_weight(blocks, type).unpack(indices.value_or(Tensor()), dtype);
}

}  // namespace metalops::ops
