// The matrix product that matmul and convolution share. Mirrors shaders/kernels/gemm/core.slang.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include "runtime/chunking.h"

namespace metalops {

struct Gemm {
  // At most this many rows of A go to the kernel that streams B.
  static constexpr int64_t kThinRows = 4;

  static int64_t pack_size(c10::ScalarType dtype) { return Chunking::kPackBytes / c10::elementSize(dtype); }

  // Picks a tier, a tile and a split of k. `describe` adds the shader's own definitions and arguments.
  void run(const char* shader, c10::function_ref<void(Launch&)> describe) const;

  c10::ScalarType dtype;
  int64_t batches, m, n, k;
  bool a_along_k = true, b_along_k = true;
  // How many neighbouring rows of C alternate in memory.
  int64_t interleave = 1;
  // Where C's columns follow each other in memory, the bitwise or of the offsets at which such a stretch may
  // start or end, in elements from address 0. The columns are stored in packs if these allow it.
  int64_t boundaries = 1;
  // Of the batches' work, where they share out the rows or k.
  double share = 1;
  // Making an element of B takes as long as multiplying it by so many rows of A. Each tile makes its own.
  int64_t b_overhead = 0;
  // Each element of int32 is four of int8, which one instruction multiplies and adds up.
  bool dots = false;
  // Pointwise code comes between the sums and their store.
  bool fuses = false;
};

// The tensor, or a copy, that is contiguous and starts on a multiple of these bytes.
at::Tensor aligned(const at::Tensor& tensor, int64_t bytes);

// A contiguous, aligned tensor with the last dimension padded to whole packs. No copy if it is that already.
at::Tensor packed(const at::Tensor& view);

}  // namespace metalops
