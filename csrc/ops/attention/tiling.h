// The tier and the tile of a tiled attention kernel. Mirrors shaders/ops/attention/tiles.slang.
#pragma once

#include "ops/attention/attention.h"

namespace metalops::ops {

class AttentionTiling {
 public:
  static constexpr int64_t kPortableTile = 64;

  AttentionTiling(const Attention& problem, bool backward);

  Launch& pass_to(Launch& launch) const;
  // A group takes a block of each head's `length` rows.
  void run(Launch& launch, int64_t heads, int64_t length) const;

 private:
  bool is_light() const;
  bool try_matrices(const gpu::Properties& gpu);

  const Attention& problem_;
  const bool backward_;
  int64_t stages_ = 1;
  bool matrices_;
  int64_t width_, rows_ = kPortableTile, columns_ = kPortableTile, group_size_ = Launch::kGroupSize;
};

}  // namespace metalops::ops
