// The source of bits for the random ops that take a key. Mirrors shaders/ops/random/stateless.slang.
#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {

// Declared here, since a release without the op has no generated header for it.
at::Tensor split_key(const at::Tensor& key, int64_t splits);

at::Tensor split_key(const at::Tensor& key, int64_t splits) {
  TORCH_CHECK(key.dim() >= 1 && key.size(-1) == 2, "a key must have shape (*batch, 2), got shape ",
              key.sizes());
  TORCH_CHECK(key.scalar_type() == c10::kUInt64, "a key must have dtype uint64, got ", key.dtype());
  TORCH_CHECK(splits > 0, "_philox_key_split: num_splits must be positive, got ", splits);
  at::DimVector sizes{splits};
  sizes.append(key.sizes().begin(), key.sizes().end());
  const at::Tensor keys = key.contiguous(), output = new_tensor(sizes, c10::kUInt64);
  Launch("ops/random/stateless")
      .write("output", output)
      .read("keys", keys)
      .u32("keyCount", keys.numel() / 2)
      .u32("count", output.numel() / 2)
      .run_threads(output.numel() / 2);
  return output;
}

}  // namespace metalops::ops
