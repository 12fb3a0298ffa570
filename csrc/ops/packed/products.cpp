// PyTorch's own products of quantised weights, and of experts.
#include "generated/packed/products.h"

#include <ATen/ops/bmm.h>
#include <ATen/ops/constant_pad_nd.h>

#include <bit>

#include "kernels/copy.h"
#include "kernels/gemm.h"
#include "kernels/matmul.h"
#include "ops/packed/weight.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// Null for any other dtype.
const char* float8_format(c10::ScalarType dtype) {
  switch (dtype) {
    case c10::kFloat8_e4m3fn:
      return "Dense<F8E4M3>";
    case c10::kFloat8_e5m2:
      return "Dense<F8E5M2>";
    case c10::kFloat8_e4m3fnuz:
      return "Dense<F8E4M3UZ>";
    case c10::kFloat8_e5m2fnuz:
      return "Dense<F8E5M2UZ>";
    default:
      return nullptr;
  }
}

const char* int4_format(c10::ScalarType dtype, int64_t depth) {
  constexpr const char* kFormats[][3] = {{"Int4Tiles<F32, 1>", "Int4Tiles<F32, 2>", "Int4Tiles<F32, 4>"},
                                         {"Int4Tiles<F16, 1>", "Int4Tiles<F16, 2>", "Int4Tiles<F16, 4>"},
                                         {"Int4Tiles<BF16, 1>", "Int4Tiles<BF16, 2>", "Int4Tiles<BF16, 4>"}};
  return kFormats[dtype == c10::kFloat ? 0 : dtype == c10::kHalf ? 1 : 2][depth / 2];
}

// x of [m, k] by experts of [e, k, n], which are read in whichever order they lie.
Tensor by_experts(const Tensor& x, const Tensor& experts, const Tensor& ends) {
  TORCH_CHECK(experts.size(0) == ends.size(0), "matrix batch sizes have to match");
  const bool transposed = experts.stride(1) == 1;
  return dense(transposed ? experts.mT() : experts).grouped(x, ends, transposed);
}

}  // namespace

Tensor int_mm(const Tensor& self, const Tensor& mat2) {
  TORCH_CHECK(self.scalar_type() == c10::kChar && mat2.scalar_type() == c10::kChar,
              "_int_mm: expected both matrices to be int8");
  TORCH_CHECK(self.dim() == 2 && mat2.dim() == 2 && self.size(1) == mat2.size(0),
              "_int_mm: matrices of size ", self.sizes(), " and ", mat2.sizes(), " cannot be multiplied");
  const Tensor out = new_tensor({self.size(0), mat2.size(1)}, c10::kInt);
  multiply_matrices(out, self, mat2);
  return out;
}

Tensor int8_weight_mm(const Tensor& self, const Tensor& mat2, const Tensor& scales) {
  TORCH_CHECK(mat2.scalar_type() == c10::kChar && mat2.dim() == 2,
              "_weight_int8pack_mm: expected a matrix of int8 weights");
  check_input("_weight_int8pack_mm", self, mat2.size(1));
  TORCH_CHECK(scales.dim() == 1 && scales.size(0) == mat2.size(0), "_weight_int8pack_mm: expected ",
              mat2.size(0), " scales, but their size is ", scales.sizes());
  const PackedWeight weight = elements_of(mat2, "Int8");
  if (scales.dtype() == self.dtype()) return weight.linear(self, {self.scalar_type(), scales.contiguous()});
  return weight.linear(self, {c10::kFloat}).mul_(scales).to(self.scalar_type());
}

// Only the first matrix is widened, to float16, which holds every 8-bit float.
Tensor scaled_mm(const Tensor& self, const Tensor& mat2, const Tensor& scale_a, const Tensor& scale_b,
                 const std::optional<Tensor>& bias, const std::optional<Tensor>& scale_result,
                 std::optional<c10::ScalarType> out_dtype, bool) {
  for (const Tensor* matrix : {&self, &mat2})
    TORCH_CHECK(matrix->dim() == 2 && float8_format(matrix->scalar_type()),
                "_scaled_mm: expected two matrices of float8");
  const auto fits = [](const Tensor& scale, at::IntArrayRef by_line) {
    return scale.scalar_type() == c10::kFloat && (scale.numel() == 1 || scale.sizes() == by_line);
  };
  TORCH_CHECK(fits(scale_a, {self.size(0), 1}) && fits(scale_b, {1, mat2.size(1)}),
              "_scaled_mm: expected a float32 scale for each tensor, or for each row and column");
  const Tensor x = self.to(c10::kHalf), bytes = mat2.t().view(c10::kByte);
  check_input("_scaled_mm", x, mat2.size(0));
  // A vector reads whole units, and the next row's NaN would not vanish beside a zero.
  const int64_t padding = round_up(x.size(1), kUnit) - x.size(1);
  PackedWeight weight = elements_of(padding ? at::constant_pad_nd(bytes, {0, padding}) : bytes,
                                    float8_format(mat2.scalar_type()));
  weight.columns = x.size(1);
  const Tensor result = weight.linear(x, {c10::kFloat});
  result.mul_(scale_a.reshape({-1, 1})).mul_(scale_b.reshape({1, -1}));
  if (bias && bias->defined()) result.add_(*bias);
  if (scale_result && scale_result->defined() && out_dtype && c10::isFloat8Type(*out_dtype))
    result.div_(scale_result->reshape({}));
  return result.to(out_dtype.value_or(self.scalar_type()));
}

Tensor convert_to_int4_tiles(const Tensor& self, int64_t inner_tiles) {
  // A code in each element, as torch took it before 2.5. HQQ takes 2.10 and later for such a release.
  if (self.dim() == 2 && self.scalar_type() == c10::kInt && self.size(1) % 2 == 0) {
    const Tensor bytes = self.slice(1, 1, {}, 2).add(self.slice(1, 0, {}, 2), 16).to(c10::kByte);
    return convert_to_int4_tiles(bytes, inner_tiles);
  }
  TORCH_CHECK(self.dim() == 2 && self.scalar_type() == c10::kByte,
              "_convert_weight_to_int4pack: expected a matrix of uint8");
  TORCH_CHECK(inner_tiles == 2 || inner_tiles == 4 || inner_tiles == 8,
              "_convert_weight_to_int4pack: innerKTiles must be 2, 4 or 8, but is ", inner_tiles);
  const int64_t depth = inner_tiles / 2;
  TORCH_CHECK(self.size(0) % 8 == 0 && self.size(1) % (16 * depth) == 0,
              "_convert_weight_to_int4pack: expected whole tiles of 8 x ", 16 * depth,
              " bytes, but the size is ", self.sizes());
  const Tensor pairs = self.contiguous();
  const Tensor tiles = new_tensor({self.size(0) / 8, self.size(1) / (16 * depth), 32, depth}, c10::kInt);
  Launch("ops/packed/tile_nibbles")
      .constant("Depth", depth)
      .write("tiles", tiles)
      .read("pairs", pairs)
      .u32("count", tiles.numel())
      .divisor("tilesPerRow", tiles.size(1))
      .run_threads(tiles.numel());
  return tiles;
}

Tensor int4_weight_mm(const Tensor& self, const Tensor& tiles, int64_t group_size, const Tensor& scales) {
  TORCH_CHECK(tiles.scalar_type() == c10::kInt && tiles.dim() == 4 && tiles.size(2) == 32 &&
                  tiles.size(3) <= 4 && std::has_single_bit<uint64_t>(tiles.size(3)),
              "_weight_int4pack_mm: expected the result of _convert_weight_to_int4pack");
  const int64_t rows = 8 * tiles.size(0), columns = 32 * tiles.size(1) * tiles.size(3);
  check_input("_weight_int4pack_mm", self, columns);
  TORCH_CHECK(group_size >= 32 && std::has_single_bit<uint64_t>(group_size) && columns % group_size == 0,
              "_weight_int4pack_mm: qGroupSize must be a power of two from 32 that divides ", columns,
              ", but is ", group_size);
  TORCH_CHECK(scales.dtype() == self.dtype() && scales.sizes().equals({columns / group_size, rows, 2}),
              "_weight_int4pack_mm: expected scales and zeros of the input's dtype and of size [",
              columns / group_size, ", ", rows, ", 2], but got ", scales.scalar_type(), " of size ",
              scales.sizes());
  const PackedWeight weight{.shader = "ops/packed/plain",
                            .format = int4_format(self.scalar_type(), tiles.size(3)),
                            .codes = tiles.contiguous(),
                            .experts = 1,
                            .rows = rows,
                            .columns = columns,
                            .pitch = columns / 2,
                            .group_size = group_size,
                            .scales = aligned(scales, 2 * scales.element_size())};
  return weight.linear(self, {self.scalar_type()});
}

Tensor grouped_mm(const Tensor& self, const Tensor& mat2, const std::optional<Tensor>& offs,
                  const std::optional<Tensor>& bias, std::optional<c10::ScalarType> out_dtype) {
  TORCH_CHECK(contains(kUnpackedDtypes, self.scalar_type()) && mat2.dtype() == self.dtype(),
              "_grouped_mm: expected both matrices to be float32, float16 or bfloat16, but got ",
              self.scalar_type(), " and ", mat2.scalar_type());
  for (const Tensor* matrix : {&self, &mat2})
    TORCH_CHECK(matrix->dim() == 2 || matrix->dim() == 3, "_grouped_mm: each matrix has to be 2 or 3d");
  TORCH_CHECK(self.size(-1) == mat2.size(-2), "contraction dimension of mat_a and mat_b must match");
  TORCH_CHECK(!bias || !bias->defined(), "_grouped_mm: a bias is not supported yet");
  TORCH_CHECK(out_dtype.value_or(self.scalar_type()) == self.scalar_type(),
              "Grouped gemm output dtype must match `mat_a` dtype");
  const bool has_ends = offs && offs->defined();
  TORCH_CHECK(has_ends == (self.dim() == 2 || mat2.dim() == 2),
              "Have to provide offsets if there is a 2d matrix, or no offset if both matrices are 3d");
  if (!has_ends) return at::bmm(self, mat2);
  TORCH_CHECK(offs->dim() == 1 && offs->scalar_type() == c10::kInt,
              "_grouped_mm: the offsets have to be a vector of int32");
  const Tensor ends = offs->contiguous();
  if (mat2.dim() == 3) return by_experts(self, mat2, ends);
  if (self.dim() == 3) return by_experts(mat2.t(), self.mT(), ends).t().contiguous();
  return dense(mat2).grouped_outer(self.t(), ends);
}

}  // namespace metalops::ops
