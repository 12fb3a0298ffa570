#include "runtime/layout.h"

#include <algorithm>

namespace metalops {

Layout::Layout(c10::IntArrayRef sizes, std::initializer_list<c10::IntArrayRef> strides)
    : operands(strides.size()) {
  TORCH_INTERNAL_ASSERT(operands <= kMaxOperands);
  for (size_t d = sizes.size(); d-- > 0;) {
    Dim& dim = dims.emplace_back();
    dim.size = sizes[d];
    std::ranges::transform(strides, dim.strides.begin(),
                           [&](c10::IntArrayRef operand) { return operand.at(d); });
  }
  collapse();
}

void Layout::collapse() {
  const auto continues = [&](const Dim& inner, const Dim& outer) {
    for (size_t i = 0; i < operands; ++i) {
      if (inner.strides[i] * inner.size != outer.strides[i]) return false;
    }
    return true;
  };
  size_t kept = 0;
  for (const Dim& dim : dims) {
    if (dim.size == 1) continue;
    if (kept && continues(dims[kept - 1], dim)) {
      dims[kept - 1].size *= dim.size;
    } else {
      dims[kept++] = dim;
    }
  }
  dims.resize(kept);
}

void Layout::sort_by(size_t operand) {
  std::ranges::sort(dims, {}, [&](const Dim& dim) { return dim.strides[operand]; });
  collapse();
}

Layout::Dim Layout::take(size_t dim) {
  if (dim >= dims.size()) return {};
  const Dim taken = dims[dim];
  dims.erase(dims.begin() + dim);
  return taken;
}

int64_t Layout::numel() const {
  int64_t count = 1;
  for (const Dim& dim : dims) count *= dim.size;
  return count;
}

int64_t Layout::span(size_t operand) const {
  int64_t last = 0;
  for (const Dim& dim : dims) last += (dim.size - 1) * dim.strides[operand];
  return last + 1;
}

}  // namespace metalops
