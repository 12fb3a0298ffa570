// What the factorisations share. Mirrors shaders/ops/linalg/matrices.slang.
//
// These functions take batches of matrices, [batch, rows, columns], with any strides and conjugated or not.
// Kernels do panels, one team to a matrix. Large matrices are halved until the panels are small, which
// leaves most of the arithmetic to matrix products.
#pragma once

#include <ATen/core/Tensor.h>

#include "runtime/launch.h"

namespace metalops::ops {

// A panel in memory is halved while a thread's loops would take more iterations than this: one group uses
// little of a GPU.
constexpr int64_t kPanelIterations = 1024;
// The side of the largest triangle that is solved in one launch.
constexpr int64_t kMaxSide = 64;

// The first columns of a batch of matrices, as many as a team can hold in its registers, up to `widest`.
// Mirrors shaders/ops/linalg/panel.slang.
struct Panel {
  Panel(const at::Tensor& matrices, int64_t widest = kMaxSide);

  // If not, the matrices are too tall.
  bool fits() const { return width > 0; }
  bool is_whole() const { return columns <= width; }
  // Also gives Rows and Width.
  void pass_to(Launch& launch) const;
  // Each element takes a multiply-add for each column.
  void run(Launch& launch) const;

  int64_t rows, columns, items, team, rows_per_member, width;
};

// The most threads that share a panel or a column.
int64_t largest_team();

class MatrixLaunch : public Launch {
 public:
  MatrixLaunch(const char* shader, c10::ScalarType dtype);

  // An `InputMatrix`, and a `Matrix`.
  MatrixLaunch& reads(const char* name, const at::Tensor& matrices) { return pass(name, matrices, false); }
  MatrixLaunch& updates(const char* name, const at::Tensor& matrices) { return pass(name, matrices, true); }

 private:
  MatrixLaunch& pass(const char* name, const at::Tensor& matrices, bool writes);
};

// The size of a group that has a matrix of so many elements to itself.
int64_t group_size_for(int64_t elements);

// Raises at once if a thread's loops may take more iterations than the driver allows.
void check_iterations(int64_t iterations);

// Where to halve: at a power of two, so that the halves stay aligned.
int64_t first_half(int64_t size);

// A view with one batch dimension, of matrices or, as columns, of vectors.
at::Tensor batched(const at::Tensor& matrices);
at::Tensor batched_columns(const at::Tensor& vectors);
// Broadcast to the batch of the matrices `like`, and then copied if need be.
at::Tensor batched_like(const at::Tensor& matrices, const at::Tensor& like);

// Column-major, as the kernels like them.
at::Tensor new_matrices(int64_t batch, int64_t rows, int64_t columns, c10::ScalarType dtype);

inline at::Tensor block(const at::Tensor& matrices, int64_t row, int64_t rows, int64_t column,
                        int64_t columns) {
  return matrices.narrow(1, row, rows).narrow(2, column, columns);
}

const at::Tensor& fill_identity(const at::Tensor& matrices);

// For each matrix, the power of two just below its largest magnitude, as [batch, 1, 1]. Infinite for one that
// isn't finite.
at::Tensor magnitude_of(const at::Tensor& matrices);

// c -= a b
void subtract_product(const at::Tensor& c, const at::Tensor& a, const at::Tensor& b);

// b = a^-1 b. `unit` takes the diagonal for ones.
enum class Triangle { Lower, Upper };
void solve_triangle(const at::Tensor& a, Triangle triangle, const at::Tensor& b, bool unit = false);

// LAPACK's geqrf, in place. `tau` is one column.
void factor_qr(const at::Tensor& a, const at::Tensor& tau);

// c = Q c, or Q^H c, where Q is the product of the reflectors that `factor_qr` left in v and tau.
void apply_reflectors(const at::Tensor& v, const at::Tensor& tau, const at::Tensor& c, bool adjoint = false);
// c = c Q, or c Q^H.
void apply_reflectors_from_right(const at::Tensor& v, const at::Tensor& tau, const at::Tensor& c,
                                 bool adjoint = false);

}  // namespace metalops::ops
