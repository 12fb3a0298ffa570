// Householder QR, and products with its Q.
#include "generated/linalg/qr.h"

#include <bit>

#include "ops/linalg/matrices.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The reflectors that are applied together as matrix products.
constexpr int64_t kBlockReflectors = 128;
// A team that shares a column grows until a member has this many rows.
constexpr int64_t kRowsPerMember = 8;
// A row of a panel, all of whose columns are summed over the team together.
constexpr int64_t kPanelRowBytes = 32;

int64_t team_for(int64_t rows, int64_t group_size) {
  return std::min<int64_t>(std::bit_ceil<uint64_t>(ceil_div(rows, kRowsPerMember)), group_size);
}

// The product of the reflectors is I - V (I + D S)^-1 D V^H, where D has tau on its diagonal and S is what
// lies above the diagonal of V^H V.
void apply_as_products(const Tensor& stored, const Tensor& tau, const Tensor& c, bool adjoint) {
  const Tensor v = stored.resolve_conj().tril(-1);
  v.diagonal(0, 1, 2).fill_(1);
  const Tensor scaled = v.mH().resolve_conj().mul((adjoint ? tau.conj() : tau).resolve_conj()),
               shares = scaled.bmm(c);
  solve_triangle(scaled.bmm(v), adjoint ? Triangle::Lower : Triangle::Upper, shares, /*unit=*/true);
  subtract_product(c, v, shares);
}

}  // namespace

void apply_reflectors(const Tensor& v, const Tensor& tau, const Tensor& c, bool adjoint) {
  const int64_t rows = c.size(1), count = tau.size(1), team = team_for(rows, largest_team());
  if (c.numel() == 0 || count == 0) return;
  const int64_t held =
      rows <= team * kRowsPerMember || c.element_size() > 4 ? kRowsPerMember : 2 * kRowsPerMember;
  if (rows <= team * held && count <= kBlockReflectors / 2) {
    const int64_t items = c.size(0) * c.size(2), group_size = std::max(team, Launch::kGroupSize);
    return MatrixLaunch("ops/linalg/reflect", c.scalar_type())
        .reads("v", v)
        .reads("tau", tau)
        .updates("c", c)
        .constant("Rows", held)
        .u32("rows", rows)
        .u32("count", count)
        .u32("items", items)
        .divisor("columns", c.size(2))
        .u32("team", team)
        .u32("adjoint", adjoint)
        .operations(30.0 * items * team * held * count)
        .run(ceil_div(items * team, group_size), group_size);
  }
  const int64_t blocks = ceil_div(count, kBlockReflectors);
  for (int64_t i = 0; i < blocks; ++i) {
    const int64_t first = (adjoint ? i : blocks - 1 - i) * kBlockReflectors;
    const int64_t width = std::min(kBlockReflectors, count - first);
    apply_as_products(block(v, first, rows - first, first, width), tau.narrow(1, first, width),
                      c.narrow(1, first, rows - first), adjoint);
  }
}

// (c Q)^T = conj(Q)^H c^T.
void apply_reflectors_from_right(const Tensor& v, const Tensor& tau, const Tensor& c, bool adjoint) {
  apply_reflectors(v.conj(), tau.conj(), c.mT(), !adjoint);
}

void factor_qr(const Tensor& a, const Tensor& tau) {
  if (a.numel() == 0) return;
  const int64_t rows = a.size(1), columns = a.size(2), count = tau.size(1);
  const int64_t iterations = count * ceil_div(rows * columns, Launch::kGroupSize);
  const Panel panel(a, kPanelRowBytes / a.element_size());
  if (panel.is_whole() && columns == count) {
    return panel.run(MatrixLaunch("ops/linalg/qr_panel", a.scalar_type())
                         .updates("a", a)
                         .updates("tau", tau)
                         .nested("panel", panel));
  }
  if (!panel.fits() && (iterations <= kPanelIterations || columns == 1)) {
    check_iterations(3 * iterations);
    const int64_t group_size = group_size_for(rows * columns);
    return MatrixLaunch("ops/linalg/qr", a.scalar_type())
        .updates("a", a)
        .updates("tau", tau)
        .u32("rows", rows)
        .u32("columns", columns)
        .u32("count", count)
        .u32("team", team_for(rows, group_size))
        .run(a.size(0), group_size);
  }
  const int64_t half = columns > count ? count : first_half(count);
  const Tensor left = a.narrow(2, 0, half), right = a.narrow(2, half, columns - half);
  factor_qr(left, tau.narrow(1, 0, half));
  apply_reflectors(left, tau.narrow(1, 0, half), right, /*adjoint=*/true);
  factor_qr(right.narrow(1, half, rows - half), tau.narrow(1, half, count - half));
}

void geqrf(const Tensor& input, const Tensor& tau) {
  factor_qr(batched(input), batched_columns(tau));
}

Tensor& orgqr(Tensor& result, const Tensor& tau) {
  const Tensor q = batched(result), v = q.narrow(2, 0, tau.size(-1)).clone();
  apply_reflectors(v, batched_columns(tau), fill_identity(q));
  return result;
}

void ormqr(const Tensor& input, const Tensor& tau, const Tensor& other, bool left, bool transpose) {
  (left ? apply_reflectors : apply_reflectors_from_right)(batched(input), batched_columns(tau),
                                                          batched(other), transpose);
}

}  // namespace metalops::ops
