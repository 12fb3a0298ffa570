#include "generated/tensor/cat.h"

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {

void cat(const at::ITensorListRef& tensors, int64_t dim, int64_t, bool, bool, bool, at::MemoryFormat,
         const at::Tensor& out) {
  if (out.numel() == 0) return;
  const DisjointWrites together(out);
  int64_t offset = 0;
  for (const at::Tensor& tensor : tensors) {
    if (tensor.numel() == 0) continue;
    copy_on_device(out.narrow(dim, offset, tensor.size(dim)), tensor);
    offset += tensor.size(dim);
  }
}

}  // namespace metalops::ops
