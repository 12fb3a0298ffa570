#include "kernels/matmul.h"

#include "kernels/complex.h"
#include "kernels/copy.h"
#include "kernels/fusion.h"
#include "kernels/gemm.h"
#include "runtime/fast_tier.h"

namespace metalops {
namespace {

// Unaligned half operands slow the matrix tier fourfold, so one that is read this often is copied first.
constexpr int64_t kUsesWorthAligning = 256;

using Strides = std::array<int64_t, 3>;

// As a batch of matrices, with 0 for a dimension that is missing or broadcast.
Strides strides_of(const at::Tensor& tensor, bool transposed) {
  Strides strides{};
  for (int64_t d = 1; tensor.defined() && d <= tensor.dim(); ++d) {
    strides[3 - d] = tensor.size(-d) == 1 ? 0 : tensor.stride(-d);
  }
  if (transposed) std::swap(strides[1], strides[2]);
  return strides;
}

// [batch, line, k], with packs along one of the last two.
struct Operand {
  // `transposed`: the tensor is [k, line]. `uses` is how many lines the other operand has.
  Operand(const at::Tensor& given, bool transposed, bool needs_k, int64_t uses) : tensor(given) {
    const int64_t k = given.size(transposed ? -2 : -1), lines = given.size(transposed ? -1 : -2);
    Strides strides = strides_of(tensor, transposed);
    along_k = strides[2] == 1 || (k == 1 && (needs_k || strides[1] != 1));
    const bool scattered = !along_k && (needs_k || (strides[1] != 1 && lines > 1));
    const int64_t start = Region(tensor).address / tensor.element_size();
    const int64_t pack = Gemm::pack_size(tensor.scalar_type());
    aligned = (start | strides[0] | strides[along_k ? 1 : 2]) % pack == 0;
    ragged = along_k && k % pack != 0;
    const bool worth_aligning = tensor.element_size() == 2 && uses >= kUsesWorthAligning && !needs_k;
    if (scattered || (worth_aligning && (!aligned || ragged))) {
      along_k |= scattered;
      tensor = packed(transposed == along_k ? given.mT() : given);
      strides = strides_of(tensor, !along_k);
      aligned = true;
      ragged = false;  // the copy ends in zeros
    }
    batch_stride = strides[0];
    stride = strides[along_k ? 1 : 2];
  }

  void pass_to(Launch& launch) const {
    launch.read("matrix", tensor).u32("batchStride", batch_stride).u32("stride", stride);
  }

  at::Tensor tensor;
  bool along_k, aligned, ragged;
  int64_t batch_stride, stride;
};

void check_same_dtype(const at::Tensor& a, const at::Tensor& b) {
  TORCH_CHECK(!b.defined() || a.dtype() == b.dtype(),
              "expected the operands of a matrix product to have the same ", "dtype, but got: ", a.dtype(),
              " != ", b.dtype());
}

// Both matrices of int8 must then run along k.
bool suits_dots(const at::Tensor& a, const at::Tensor& b) {
  const gpu::Properties& gpu = properties();
  const bool is_cheap = b.stride(-2) == 1 || a.size(-2) >= kUsesWorthAligning;
  return gpu.integer_dot && !gpu.matrix_int8.k && a.size(-1) >= Chunking::kPackBytes && is_cheap;
}

// What becomes of the sums: alpha times them plus beta times the addend, or what a fusion makes of them.
struct Finish {
  at::Tensor addend;
  at::Scalar beta = 1, alpha = 1;
  const Fusion* fusion = nullptr;
  int64_t line = -1;  // the dimension that the fusion's shorter operands run along
};

void multiply(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b, const Finish& finish,
              bool dots = false) {
  // The kernels want a thin side to be the rows, and otherwise the columns to run along the output's memory.
  const int64_t rows = out.size(-2), columns = out.size(-1);
  const bool thin = std::min(rows, columns) <= Gemm::kThinRows;
  const bool swap = thin ? columns < rows : out.stride(-2) < out.stride(-1);
  const Operand left(swap ? b : a, swap, thin, swap ? rows : columns);
  const Operand right(swap ? a : b, !swap, false, swap ? columns : rows);
  // Zero times a NaN in the addend is zero here, as in BLAS.
  const at::Tensor added = finish.beta.toDouble() == 0 ? at::Tensor() : finish.addend;

  const c10::ScalarType dtype = a.scalar_type();
  const Strides steps = strides_of(out, swap);
  // A fusion finds the place in its shorter operands as if they were added.
  const bool along_columns = swap != (finish.line == -1);
  const Strides added_steps =
      finish.fusion ? Strides{0, !along_columns, along_columns} : strides_of(added, swap);
  const bool in_runs = steps[2] == 1 && (!added.defined() || added_steps[2] == 1);
  const int64_t boundaries =
      Region(out).address / out.element_size() | steps[0] | steps[1] | (swap ? rows : columns);
  const Gemm gemm{.dtype = dtype,
                  .batches = out.dim() == 3 ? out.size(0) : 1,
                  .m = swap ? columns : rows,
                  .n = swap ? rows : columns,
                  .k = a.size(-1),
                  .a_along_k = left.along_k,
                  .b_along_k = right.along_k,
                  .boundaries = in_runs ? boundaries : 1,
                  .dots = dots,
                  .fuses = finish.fusion != nullptr};
  gemm.run("kernels/matmul", [&](Launch& launch) {
    launch.type("Out", out.scalar_type());
    launch.flag("AlignedA", left.aligned).flag("RaggedA", left.ragged);
    launch.flag("AlignedB", right.aligned).flag("RaggedB", right.ragged);
    launch.nested("a", left)
        .nested("b", right)
        .write("output", finish.fusion ? Region() : Region(out))
        .read("addend", added);
    launch.scalar("alpha", finish.alpha, dtype).scalar("beta", finish.beta, dtype);
    for (const int64_t stride : steps) launch.u32("outputStrides", stride);
    for (const int64_t stride : added_steps) launch.u32("addendStrides", stride);
    if (finish.fusion) finish.fusion->pass_to(launch, along_columns);
  });
}

}  // namespace

void multiply_matrices(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b,
                       const at::Tensor& addend, const at::Scalar& beta, const at::Scalar& alpha) {
  const bool widens = a.scalar_type() == c10::kChar && out.scalar_type() == c10::kInt;
  for (const at::Tensor* other : {&b, &addend, widens ? &a : &out}) check_same_dtype(a, *other);
  if (out.numel() == 0) return;
  if (out.is_complex()) return multiply_complex_matrices(out, a, b, addend, beta, alpha);
  const auto by_elements = [&] { multiply(out, a, b, {addend, beta, alpha}); };
  if (!widens || !suits_dots(a, b)) return by_elements();
  const at::Tensor left = packed(a).view(c10::kInt), right = packed(b.mT()).view(c10::kInt).mT();
  FastTier::run([&] { multiply(out, left, right, {}, /*dots=*/true); }, by_elements);
}

void multiply_matrices(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b, const Fusion& fusion,
                       int64_t line) {
  check_same_dtype(a, b);
  if (out.numel()) multiply(out, a, b, {.fusion = &fusion, .line = line});
}

}  // namespace metalops
