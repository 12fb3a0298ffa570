// Stable sorting and selection, in dense rows along the last dimension. No output may overlap the input.
#pragma once

#include <ATen/core/Tensor.h>

namespace metalops::ops {

// Which of a sorted row's elements are wanted. Mirrors shaders/ops/sort/keys.slang.
struct Choice {
  // A Median is the first NaN if there is one. Medians need an ascending order, and no rank.
  enum Kind { UpToRank, AtRank, Median, MedianOfNumbers };

  Kind kind;
  int64_t rank = 0;
  bool descending = false;
};

// Writes the chosen elements of each row in their order, and their positions.
void choose_in_rows(const at::Tensor& values, const at::Tensor& indices, const at::Tensor& input,
                    const Choice& choice);

}  // namespace metalops::ops
