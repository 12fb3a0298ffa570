// A product with what torch.compile has moved into it. torch_metalops/_compile/products.py defines the op.
#include "generated/packed/fused.h"

#include "kernels/matmul.h"
#include "ops/packed/weight.h"

namespace metalops::ops {

using at::Tensor;

std::vector<Tensor> fused_linear(const Tensor& x, const Tensor& weight, std::optional<int64_t> type,
                                 const std::optional<Tensor>& twin, const std::optional<Tensor>& gain,
                                 double eps, std::string_view source, at::TensorList operands,
                                 at::IntArrayRef dtypes) {
  const Fusion fusion(source, operands, {x.size(0), weight.size(0)}, dtypes);
  if (!type && !twin && !gain) {
    multiply_matrices(fusion.results[0], x, weight.t(), fusion, -1);
    return fusion.results;
  }
  const auto read = [&](const Tensor& held) { return type ? gguf_weight(held, *type) : dense(held); };
  const PackedWeight first = read(weight);
  check_input("fused_linear", x, first.columns);
  TORCH_INTERNAL_ASSERT(x.size(0) <= kMaxVectorRows || (!twin && !gain));
  first.linear(x, {.dtype = x.scalar_type(), .fusion = &fusion},
               {gain.value_or(Tensor()), eps, twin ? read(*twin).codes : Tensor()});
  return fusion.results;
}

}  // namespace metalops::ops
