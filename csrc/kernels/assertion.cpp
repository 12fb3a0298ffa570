#include "kernels/assertion.h"

namespace metalops {

void require_nonzero(const at::Tensor& tensor, const Fault& fault) {
  const Layout layout(tensor.sizes(), {tensor.strides()});
  Launch("kernels/assertion")
      .type("Element", tensor.scalar_type())
      .constant("Rank", layout.rank())
      .read("input", tensor)
      .fault(&fault)
      .u32("count", tensor.numel())
      .indexer("elements", layout)
      .run_threads(tensor.numel());
}

}  // namespace metalops
