// Runs one kernel over lists of tensors, in as few launches as its arguments fit. Mirrors
// shaders/kernels/tensor_table.slang.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include "runtime/launch.h"

namespace metalops {

// Whether both are dense, with one dtype and shape, and their elements in the same order in memory.
bool same_layout(const at::Tensor& a, const at::Tensor& b);

class TensorTable {
 public:
  enum Use { kLoad = 1, kStore = 2, kUpdate = 3 };

  // `packs` is how many each thread takes from each list.
  explicit TensorTable(int64_t packs = 2) : packs_(packs) {}

  // Each tensor must have the dtype and layout of its counterpart in the first list.
  TensorTable& add(at::TensorList list, Use use);
  // An optimizer's, one float32 for each entry.
  void add_step_counts(at::TensorList counts) { step_counts_ = counts; }

  // The elements that one group takes.
  int64_t piece() const { return Launch::kGroupSize * unroll() * width(); }

  // `settings` adds the shader's own definitions, and the members of its Settings. `extras` has a word per
  // entry, if any.
  void run(const char* shader, c10::function_ref<void(Launch&)> settings,
           c10::ArrayRef<uint64_t> extras = {}) const;

 private:
  int64_t width() const;
  int64_t unroll() const;

  int64_t packs_;
  c10::SmallVector<at::TensorList, 6> lists_;
  at::TensorList step_counts_;
  int64_t loads_ = 0, stores_ = 0;
  bool aligned_ = true;
};

}  // namespace metalops
