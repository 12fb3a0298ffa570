// Jacobi's method, under svd and eigh. Mirrors shaders/ops/linalg/jacobi.slang.
#pragma once

#include <bit>

#include "ops/linalg/matrices.h"

namespace metalops::ops {
#define kRowsPerMember tuned("T_JACOBI_ROWS", 4)

// A square matrix, padded with zeros to an even side, and the product of its rotations if that is wanted.
class Jacobi {
 public:
  Jacobi(const at::Tensor& square, bool with_vectors) : size_(square.size(1)), side_(round_up(size_, 2)) {
    work_ = new_matrices(square.size(0), (with_vectors ? 2 : 1) * side_, side_, square.scalar_type()).zero_();
    matrix().copy_(square);
    if (with_vectors) vectors().diagonal(0, 1, 2).fill_(1);
  }

  at::Tensor matrix() const { return block(work_, 0, size_, 0, size_); }
  at::Tensor vectors() const { return block(work_, side_, size_, 0, size_); }

  // `info` is left nonzero for a matrix that hasn't converged.
  void run(bool hermitian, const at::Tensor& info) const {
    const bool whole = side_ <= kMaxSideInGroup;
    const int64_t pairs = side_ / 2, group_size = group_size_for(side_ * side_);
    const int64_t team =
        whole ? std::min<int64_t>(group_size / std::bit_ceil<uint64_t>(pairs), 8)
              : std::min<int64_t>(std::bit_floor<uint64_t>(side_ / kRowsPerMember), group_size);
    const int64_t tiles = ceil_div(pairs * team, group_size), steps = (hermitian ? 2 : 1) * (side_ - 1);
    const int64_t sweeps = whole ? kSweepsInLaunch : 1, steps_in_launch = whole ? sweeps * steps : 1;
    const at::Tensor sines = new_matrices(work_.size(0), pairs, 1, work_.scalar_type());
    for (int64_t done = 0; done < kMaxSweeps; done += sweeps) {
      info.zero_();
      for (int64_t step = 0; step < steps; step += steps_in_launch) {
        MatrixLaunch("ops/linalg/jacobi", work_.scalar_type())
            .updates("work", work_)
            .updates("sines", sines)
            .write("moved", info)
            .flag("Hermitian", hermitian)
            .u32("size", side_)
            .u32("rows", work_.size(1))
            .u32("team", team)
            .divisor("tiles", tiles)
            .u32("firstStep", step)
            .u32("steps", steps_in_launch)
            .run(work_.size(0) * tiles, group_size);
      }
      if (!info.any().item<bool>()) return;
    }
  }

 private:
  // Up to this side a matrix has one group, which takes many sweeps in a launch. A larger one takes a launch
  // for each step.
  static constexpr int64_t kMaxSideInGroup = 64, kSweepsInLaunch = 16;
  // About 10 are usual.
  static constexpr int64_t kMaxSweeps = 64;
  // In a larger matrix a team grows until a member has this many rows.

  int64_t size_, side_;
  at::Tensor work_;
};

inline at::Tensor columns_in_order(const at::Tensor& matrices, const at::Tensor& order) {
  return matrices.gather(2, order.unsqueeze(1).expand(matrices.sizes()));
}

}  // namespace metalops::ops
