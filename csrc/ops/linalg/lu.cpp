// The LU factorisation, and solving with it.
#include "generated/linalg/lu.h"

#include <ATen/native/TransposeType.h>

#include <bit>

#include "ops/linalg/matrices.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The most swaps that a team makes at once.
constexpr int64_t kSwapsTogether = 32;

// `pivots` is one column for each matrix. Those from `first` to `last` are used.
void swap_rows(const Tensor& matrices, const Tensor& pivots, bool undo, int64_t first = 0,
               std::optional<int64_t> last = {}) {
  static const Fault kFault{Fault::Type::Runtime,
                            "lu_solve or lu_unpack: pivots must be between 1 and the number of rows"};
  if (pivots.numel() == 0) return;
  const int64_t swaps = last.value_or(pivots.size(1)) - first, items = matrices.size(0) * matrices.size(2);
  const uint64_t team = 2 * std::bit_ceil<uint64_t>(std::min(swaps, kSwapsTogether));
  check_iterations(swaps + 2 * swaps / kSwapsTogether);
  const Tensor dense = pivots.contiguous();
  Launch launch("ops/linalg/swap_rows");
  launch.type("Element", matrices.scalar_type())
      .write("matrices", matrices)
      .read("pivots", dense)
      .fault(&kFault);
  for (const int64_t stride : matrices.strides()) launch.u32("strides", stride);
  launch.u32("rows", matrices.size(1))
      .u32("pivotsInMatrix", pivots.size(1))
      .u32("first", first)
      .u32("swaps", swaps)
      .u32("items", items)
      .divisor("columns", matrices.size(2))
      .u32("teamShift", std::countr_zero(team))
      .u32("undo", undo)
      .operations(20.0 * items * team * swaps)
      .run_threads(items * team);
}

struct Elimination {
  // Eliminates the columns from `first` to `last`, and updates those before `end`.
  void run(int64_t first, int64_t last, int64_t end) const {
    const int64_t rows = a.size(1), count = last - first;
    const int64_t iterations = count * ceil_div((rows - first) * (end - first), Launch::kGroupSize);
    const Tensor columns = block(a, first, rows - first, first, count);
    const Panel panel(columns);
    if (panel.is_whole() && end == last) {
      panel.run(MatrixLaunch("ops/linalg/lu_panel", a.scalar_type())
                    .updates("a", columns)
                    .write("pivots", pivots)
                    .write("info", info)
                    .nested("panel", panel)
                    .u32("offset", first)
                    .u32("pivotsInMatrix", pivots.size(1))
                    .u32("pivoting", pivoting));
      return swap_rows(a, pivots, false, first, last);
    }
    if (!panel.fits() && (iterations <= kPanelIterations || end - first == 1)) {
      check_iterations(iterations + count * (2 * rows + a.size(2)) / Launch::kGroupSize);
      return MatrixLaunch("ops/linalg/lu", a.scalar_type())
          .updates("a", a)
          .write("pivots", pivots)
          .write("info", info)
          .u32("rows", rows)
          .u32("columns", a.size(2))
          .u32("first", first)
          .u32("last", last)
          .u32("end", end)
          .u32("pivoting", pivoting)
          .run(a.size(0), group_size_for(rows * a.size(2)));
    }
    const int64_t half = end > last ? count : first_half(count), middle = first + half;
    const Tensor right = block(a, first, half, middle, end - middle);
    run(first, middle, middle);
    solve_triangle(block(a, first, half, first, half), Triangle::Lower, right, /*unit=*/true);
    if (middle == last) return;
    subtract_product(block(a, middle, rows - middle, middle, end - middle),
                     block(a, middle, rows - middle, first, half), right);
    run(middle, last, end);
  }

  Tensor a, pivots, info;
  bool pivoting;
};

}  // namespace

void lu_factor(const Tensor& input, const Tensor& pivots, const Tensor& infos, bool compute_pivots) {
  infos.zero_();
  if (input.numel() == 0) return;
  Elimination{batched(input), batched_columns(pivots), infos, compute_pivots}.run(0, pivots.size(-1),
                                                                                  input.size(-1));
}

// The iterator's output counts the rows.
void unpack_pivots(at::TensorIterator& iter, int64_t count, int64_t) {
  const Tensor &order = iter.tensor(0), &pivots = iter.tensor(1);
  TORCH_CHECK(pivots.size(-1) == count && pivots.numel() * order.size(-1) == order.numel() * count,
              "lu_unpack: pivots of size ", pivots.sizes(), " don't fit the factors");
  swap_rows(batched_columns(order), batched_columns(pivots), false);
}

void lu_solve(const Tensor& LU, const Tensor& pivots, const Tensor& B, at::native::TransposeType transpose) {
  const Tensor factors = batched_like(LU, B), swaps = batched_like(pivots.unsqueeze(-1), B), b = batched(B);
  using enum at::native::TransposeType;
  const bool plain = transpose == NoTranspose;
  const Tensor a = plain ? factors : transpose == Transpose ? factors.mT() : factors.mH();
  if (plain) swap_rows(b, swaps, false);
  solve_triangle(a, Triangle::Lower, b, /*unit=*/plain);
  solve_triangle(a, Triangle::Upper, b, /*unit=*/!plain);
  if (!plain) swap_rows(b, swaps, true);
}

}  // namespace metalops::ops
