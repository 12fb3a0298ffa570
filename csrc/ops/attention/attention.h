// The arguments that all attention kernels share. Mirrors shaders/ops/attention/problem.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include "runtime/chunking.h"

namespace metalops::ops {

// Of (..., head, row, column) tensors. A dimension that a tensor lacks has size 1.
inline int64_t size_at(const at::Tensor& tensor, int64_t dim) {
  return tensor.dim() + dim < 0 ? 1 : tensor.size(dim);
}

// Zero where the tensor is broadcast.
inline int64_t stride_at(const at::Tensor& tensor, int64_t dim) {
  return !tensor.defined() || size_at(tensor, dim) == 1 ? 0 : tensor.stride(dim);
}

// The tensor with at most one batch dimension, and with dense rows. A view where that is possible.
inline at::Tensor as_heads(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.dim() > 4 ? tensor.flatten(0, -4) : tensor;
  return stride_at(flat, -1) == 1 || flat.size(-1) == 1 ? flat : flat.contiguous();
}

struct Attention {
  // Notes a further tensor that a kernel will read or write in packs.
  const at::Tensor& include(const at::Tensor& tensor) {
    int64_t offsets = reinterpret_cast<intptr_t>(tensor.const_data_ptr()) / tensor.element_size();
    for (const int64_t dim : {-4, -3, -2}) offsets |= stride_at(tensor, dim);
    aligned &= (offsets | tensor.size(-1)) * tensor.element_size() % Chunking::kPackBytes == 0;
    return tensor;
  }

  int64_t heads() const { return size_at(query, -4) * size_at(query, -3); }
  int64_t sharing() const { return size_at(query, -3) / size_at(key, -3); }
  int64_t queries() const { return query.size(-2); }
  int64_t keys() const { return key.size(-2); }
  int64_t head_size() const { return std::max(query.size(-1), value.size(-1)); }

  // Appends a `Heads`.
  static Launch& pass(Launch& launch, const at::Tensor& tensor, bool writes = false) {
    writes ? launch.write(tensor) : launch.read(tensor);
    for (const int64_t dim : {-4, -3, -2}) launch.u32(stride_at(tensor, dim));
    return launch.u32(tensor.defined() ? tensor.size(-1) : 0);
  }

  // Appends a `Problem`. A kernel that computes no scores is compiled without the mask and the dropout.
  Launch& pass_to(Launch& launch, int64_t width, bool scores = true) const {
    const bool masked = scores && mask.defined();
    launch.type("Element", query.scalar_type()).type("Mask", (masked ? mask : query).scalar_type());
    launch.flag("Masked", masked).flag("Dropout", scores && seed.defined());
    launch.flag("Aligned", aligned).constant("Width", width);
    for (const at::Tensor* tensor : {&query, &key, &value}) pass(launch, *tensor);
    launch.read(mask);
    for (const int64_t dim : {-4, -3, -2, -1}) launch.u32(stride_at(mask, dim));
    launch.read(seed).u32(size_at(query, -4)).u32(size_at(query, -3)).u32(sharing());
    return launch.u32(queries()).u32(keys()).u32(causal).f32(scale).f32(dropped);
  }

  at::Tensor query, key, value, mask, seed;
  bool causal;
  float scale, dropped;
  bool aligned = true;
};

}  // namespace metalops::ops
