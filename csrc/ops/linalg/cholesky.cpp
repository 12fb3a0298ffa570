// Cholesky's factorisation, and solving with it.
#include "generated/linalg/cholesky.h"

#include "kernels/copy.h"
#include "ops/linalg/matrices.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// Halves the columns, with all the rows below them, until they are one panel.
class Cholesky {
 public:
  Cholesky(const Tensor& a, const Tensor& info)
      : a_(a),
        info_(info),
        size_(a.size(1)),
        width_(Panel(a.narrow(1, 0, std::min(size_, kMaxSide))).width) {}

  void run() {
    const int64_t tall = size_ > kTeam ? ceil_div(size_ - kTeam, width_) : 0;
    triangles_ = new_matrices(a_.size(0), width_, tall * width_, a_.scalar_type());
    factor(0, size_);
    if (tall == 0) return;
    const Tensor blocks = block(a_, 0, tall * width_, 0, tall * width_)
                              .unflatten(2, {tall, width_})
                              .unflatten(1, {tall, width_});
    blocks.diagonal(0, 1, 3).copy_(triangles_.unflatten(2, {tall, width_}).mT());
  }

 private:
  // For 2048 x 2048 on an H200, teams of 256 take 16% longer.
  static constexpr int64_t kTeam = 128;

  void factor(int64_t first, int64_t last) const {
    if (last - first <= width_) return factor_panel(first, last);
    const int64_t half = first_half(last - first), middle = first + half;
    const Tensor side = block(a_, middle, size_ - middle, first, half);
    factor(first, middle);
    subtract_product(block(a_, middle, size_ - middle, middle, last - middle), side,
                     side.narrow(1, 0, last - middle).mH());
    factor(middle, last);
  }

  void factor_panel(int64_t first, int64_t last) const {
    const Tensor columns = block(a_, first, size_ - first, first, last - first);
    const int64_t rows = columns.size(1), teams = rows > kTeam ? ceil_div(rows - width_, kTeam - width_) : 1;
    Panel panel(columns.narrow(1, 0, std::min(rows, kTeam)), width_);
    panel.rows = rows;
    panel.items *= teams;
    panel.run(MatrixLaunch("ops/linalg/cholesky", a_.scalar_type())
                  .updates("a", columns)
                  .updates("triangle", teams > 1 ? triangles_.narrow(2, first, width_) : columns)
                  .write("info", info_)
                  .nested("panel", panel)
                  .u32("offset", first)
                  .divisor("teams", teams));
  }

  const Tensor &a_, &info_;
  const int64_t size_, width_;
  Tensor triangles_;  // of the panels that have several teams, side by side
};

void solve_with_cholesky(const Tensor& factor, bool upper, const Tensor& b) {
  const Tensor lower = upper ? factor.mH() : factor;
  solve_triangle(lower, Triangle::Lower, b);
  solve_triangle(lower.mH(), Triangle::Upper, b);
}

}  // namespace

// PyTorch clears the other triangle afterwards.
void cholesky(const Tensor& input, const Tensor& info, bool upper) {
  info.zero_();
  if (input.numel() > 0) Cholesky(batched(upper ? input.mT() : input), info).run();
}

Tensor cholesky_solve(const Tensor& self, const Tensor& A, bool upper) {
  const Tensor result = new_tensor(self.mT().sizes(), self.scalar_type()).mT().copy_(self);
  solve_with_cholesky(batched_like(A, result), upper, batched(result));
  return result;
}

Tensor& cholesky_inverse(Tensor& result, Tensor& infos, bool upper) {
  if (result.numel() == 0) return result;
  const Tensor inverse = batched(result), factor = inverse.clone();
  solve_with_cholesky(factor, upper, fill_identity(inverse));
  inverse.copy_(inverse.add(inverse.mH().resolve_conj()).mul_(0.5));  // exactly Hermitian, as the CPU's is
  const auto [singular, row] = factor.diagonal(0, 1, 2).eq(0).max(1);
  infos.view(-1).copy_(row.add_(1).mul_(singular));
  return result;
}

}  // namespace metalops::ops
