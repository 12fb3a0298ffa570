// The arguments that all attention kernels share. Mirrors shaders/ops/attention/problem.slang.
#pragma once

#include <ATen/core/Tensor.h>

#include <bit>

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

// Such a tensor, as a kernel's argument. It may be undefined.
struct Heads {
  static Heads input(const at::Tensor& tensor) { return {tensor, false}; }
  static Heads output(const at::Tensor& tensor) { return {tensor, true}; }

  void pass_to(Launch& launch) const {
    (writes ? launch.write("memory", tensor) : launch.read("memory", tensor))
        .u32("batchStride", stride_at(tensor, -4))
        .u32("headStride", stride_at(tensor, -3))
        .u32("rowStride", stride_at(tensor, -2))
        .u32("width", tensor.defined() ? tensor.size(-1) : 0);
  }

  const at::Tensor& tensor;
  bool writes;
};

struct Attention {
  // Notes a further tensor that a kernel will read or write in packs.
  const at::Tensor& include(const at::Tensor& tensor) {
    int64_t offsets = reinterpret_cast<intptr_t>(tensor.const_data_ptr()) / tensor.element_size();
    for (const int64_t dim : {-4, -3, -2}) offsets |= stride_at(tensor, dim);
    aligned &= (offsets | tensor.size(-1)) * tensor.element_size() % Chunking::kPackBytes == 0;
    return tensor;
  }

  int64_t heads() const { return size_at(query, -4) * size_at(query, -3); }
  int64_t heads_per_key() const { return size_at(query, -3) / size_at(key, -3); }
  int64_t queries() const { return query.size(-2); }
  int64_t keys() const { return key.size(-2); }
  int64_t head_size() const { return std::max(query.size(-1), value.size(-1)); }
  int64_t power_of_two_width() const { return std::max<int64_t>(std::bit_ceil<uint64_t>(head_size()), 64); }

  // Passes `problem`. A kernel that computes no scores is compiled without the mask and the dropout.
  Launch& pass_to(Launch& launch, int64_t width, bool scores = true) const {
    const bool masked = scores && mask.defined();
    launch.type("Element", query.scalar_type()).type("Mask", (masked ? mask : query).scalar_type());
    launch.flag("Masked", masked).flag("Dropout", scores && seed.defined());
    launch.flag("Aligned", aligned).constant("Width", width);
    launch.nested("problem.query", Heads::input(query)).nested("problem.key", Heads::input(key));
    launch.nested("problem.value", Heads::input(value))
        .read("problem.mask", masked ? Region(mask) : Region());
    for (const int64_t dim : {-4, -3, -2, -1}) launch.u32("problem.maskStrides", stride_at(mask, dim));
    return launch.read("problem.seed", seed)
        .u32("problem.batches", size_at(query, -4))
        .u32("problem.heads", size_at(query, -3))
        .u32("problem.headsPerKey", heads_per_key())
        .u32("problem.queries", queries())
        .u32("problem.keys", keys())
        .u32("problem.causal", causal)
        .f32("problem.scale", scale)
        .f32("problem.dropped", dropped);
  }

  at::Tensor query, key, value, mask, seed;
  bool causal;
  float scale, dropped;
  bool aligned = true;
};

}  // namespace metalops::ops
