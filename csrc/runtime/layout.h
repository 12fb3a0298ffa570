// An index space, with each operand's strides through it. Mirrors Indexer in shaders/lib/index.slang.
#pragma once

#include <c10/util/ArrayRef.h>
#include <c10/util/SmallVector.h>

#include <array>

namespace metalops {

constexpr int64_t ceil_div(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

constexpr int64_t round_up(int64_t a, int64_t step) {
  return ceil_div(a, step) * step;
}

// Kernels index in 32 bits, and their fast division needs the top bit clear.
constexpr int64_t kMaxIndex = (int64_t{1} << 31) - 1;

struct Layout {
  static constexpr size_t kMaxOperands = 6;

  struct Dim {
    int64_t size = 1;
    std::array<int64_t, kMaxOperands> strides{};  // in elements
  };

  explicit Layout(size_t operands) : operands(operands) {}
  // From PyTorch's order, outermost first. The result is collapsed, and counts in the same row-major order.
  Layout(c10::IntArrayRef sizes, std::initializer_list<c10::IntArrayRef> strides);

  // Drops dimensions of size 1 and merges neighbours that every operand steps through evenly.
  void collapse();
  // Puts the dimensions in the order of one operand's memory, then collapses.
  void sort_by(size_t operand);
  // Removes and returns a dimension; one of size 1 if there is none.
  Dim take(size_t dim = 0);

  // At least 1: a layout with no dimension has one element.
  int64_t rank() const { return std::max<int64_t>(dims.size(), 1); }
  int64_t numel() const;
  // The largest offset, plus one.
  int64_t span(size_t operand) const;

  size_t operands;
  c10::SmallVector<Dim, 5> dims;  // innermost first
};

}  // namespace metalops
