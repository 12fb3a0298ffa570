// Jacobi's method, under svd and eigh. Mirrors shaders/ops/linalg/jacobi.slang and jacobi_round.slang.
#pragma once

#include <bit>

#include "ops/linalg/matrices.h"

namespace metalops::ops {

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
    for (int64_t done = 0; done < kMaxSweeps; done += whole ? kSweepsInLaunch : 1) {
      info.zero_();
      if (whole) {
        take_steps(hermitian, info, 0, kSweepsInLaunch * (hermitian ? 2 : 1) * (side_ - 1));
      } else if (hermitian) {
        sweep_both_sides(info);
      } else {
        for (int64_t round = 0; round < side_ - 1; ++round) take_steps(false, info, round, 1);
      }
      if (!info.any().item<bool>()) return;
    }
  }

 private:
  // Up to this side a matrix has one group, which takes many sweeps in a launch. A larger one takes a launch
  // for each round.
  static constexpr int64_t kMaxSideInGroup = 64, kSweepsInLaunch = 16;
  // About 10 are usual.
  static constexpr int64_t kMaxSweeps = 64;
  // In a larger matrix a team grows until a member has this many rows. For the SVD of 512 x 512 on an H100, 2
  // take 6% longer and 16 take 31%.
  static constexpr int64_t kRowsPerMember = 4;
  // About what an element costs in a step, in operations.
  static constexpr double kRotationCost = 40;

  void take_steps(bool hermitian, const at::Tensor& info, int64_t first, int64_t steps) const {
    const int64_t pairs = side_ / 2, group_size = group_size_for(side_ * side_);
    const int64_t team =
        side_ <= kMaxSideInGroup
            ? std::min<int64_t>(group_size / std::bit_ceil<uint64_t>(pairs), 8)
            : std::min<int64_t>(std::bit_floor<uint64_t>(side_ / kRowsPerMember), group_size);
    const int64_t tiles = ceil_div(pairs * team, group_size);
    const at::Tensor sines = hermitian ? new_matrices(work_.size(0), pairs, 1, work_.scalar_type()) : work_;
    MatrixLaunch("ops/linalg/jacobi", work_.scalar_type())
        .updates("work", work_)
        .updates("sines", sines)
        .write("moved", info)
        .flag("Hermitian", hermitian)
        .u32("size", side_)
        .u32("rows", work_.size(1))
        .u32("team", team)
        .divisor("tiles", tiles)
        .u32("firstStep", first)
        .u32("steps", steps)
        .operations(kRotationCost * steps * work_.numel())
        .run(work_.size(0) * tiles, group_size);
  }

  void sweep_both_sides(const at::Tensor& info) const {
    // Of pairs. For 512 x 512 on an H200, 8 or 32 columns are within 6% of these.
    constexpr int64_t kTileRows = 32, kTileColumns = 16;
    const int64_t down = ceil_div(work_.size(1) / 2, kTileRows), across = ceil_div(side_ / 2, kTileColumns);
    // There is an odd number of rounds.
    at::Tensor from = work_.clone(), to = work_;
    for (int64_t round = 0; round < side_ - 1; ++round, std::swap(from, to)) {
      MatrixLaunch("ops/linalg/jacobi_round", work_.scalar_type())
          .updates("output", to)
          .reads("input", from)
          .write("moved", info)
          .constant("TileRows", kTileRows)
          .constant("TileColumns", kTileColumns)
          .u32("size", side_)
          .u32("rows", work_.size(1))
          .u32("round", round)
          .divisor("tilesDown", down)
          .divisor("tilesAcross", across)
          .operations(kRotationCost * work_.numel())
          .run(work_.size(0) * down * across);
    }
  }

  int64_t size_, side_;
  at::Tensor work_;
};

inline at::Tensor columns_in_order(const at::Tensor& matrices, const at::Tensor& order) {
  return matrices.gather(2, order.unsqueeze(1).expand(matrices.sizes()));
}

}  // namespace metalops::ops
