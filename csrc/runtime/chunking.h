// Cuts rows into chunks that a thread writes with one aligned store. Mirrors shaders/lib/chunk.slang.
#pragma once

#include "runtime/launch.h"

namespace metalops {

struct Chunking {
  static constexpr int64_t kPackBytes = 16;

  // Rows shorter than this many packs go element by element: most lanes would idle.
  static constexpr int64_t kMinPacksPerRow = 2;

  static int64_t width_for(int64_t columns, int64_t element_size) {
    const int64_t width = kPackBytes / element_size;
    return columns >= kMinPacksPerRow * width ? width : 1;
  }

  // For an output whose rows follow each other without gaps.
  static Chunking of_dense(const at::TensorBase& output, int64_t columns) {
    const int64_t width = width_for(columns, output.element_size());
    const int64_t start = Region(output).address / output.element_size();
    return {output.numel() / columns, columns, width, (start | columns) % width == 0};
  }

  // An unaligned row may begin and end in the middle of a chunk.
  int64_t per_row() const { return ceil_div(aligned ? columns : columns + width - 1, width); }
  int64_t count() const { return rows * per_row(); }

  // Also gives Width and Aligned.
  void pass_to(Launch& launch) const {
    launch.constant("Width", width).flag("Aligned", aligned);
    launch.u32("count", count()).u32("columns", columns).divisor("perRow", per_row());
  }

  int64_t rows, columns, width;
  bool aligned;
};

// Whether every row of one operand starts on a pack of `width` elements.
inline bool rows_are_aligned(const Region& region, const Layout& rows, size_t operand, int64_t width) {
  int64_t offsets = region.address / region.element_size;
  for (const Layout::Dim& dim : rows.dims) offsets |= dim.strides[operand];
  return offsets % width == 0;
}

}  // namespace metalops
