// The tier and the tile of a tiled attention kernel. Mirrors shaders/ops/attention/tiles.slang.
#pragma once

#include <c10/util/FunctionRef.h>

#include "ops/attention/attention.h"

namespace metalops::ops {

class AttentionTiling {
 public:
  static constexpr int64_t kPortableTile = 64;

  // Calls `launch` with the best tiling, and with the portable one where the best may fail to compile.
  static void with_best(const Attention& problem, bool backward,
                        c10::function_ref<void(const AttentionTiling&)> launch);

  Launch& pass_to(Launch& launch) const;
  // A group takes a block of each head's `length` rows.
  void run(Launch& launch, int64_t heads, int64_t length) const;

 private:
  enum class Tier { Portable, Matrices, Simdgroup };

  AttentionTiling(const Attention& problem, bool backward, bool may_use_matrices);

  bool is_light() const;
  bool try_matrices(const gpu::Properties& gpu);
  bool try_simdgroup(const gpu::Properties& gpu);

  const Attention& problem_;
  const bool backward_;
  int64_t stages_ = 1;
  Tier tier_ = Tier::Portable;
  int64_t width_, rows_ = kPortableTile, columns_ = kPortableTile, group_size_ = Launch::kGroupSize;
};

}  // namespace metalops::ops
