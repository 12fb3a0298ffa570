#include "kernels/fusion.h"

#include "kernels/copy.h"
#include "kernels/gemm.h"

namespace metalops {
namespace {

constexpr const char* kOperands[] = {"fusion.operand0", "fusion.operand1", "fusion.operand2",
                                     "fusion.operand3", "fusion.operand4", "fusion.operand5"};
constexpr const char* kResults[] = {"fusion.result0", "fusion.result1"};
// By the numbers that the compiler gives them.
constexpr c10::ScalarType kDtypes[] = {c10::kFloat, c10::kHalf, c10::kBFloat16};

}  // namespace

Fusion::Fusion(std::string_view source, at::TensorList operands, at::IntArrayRef shape,
               at::IntArrayRef dtypes)
    : source_(intern(std::string(source))) {
  TORCH_INTERNAL_ASSERT(operands.size() <= std::size(kOperands) && dtypes.size() <= std::size(kResults));
  for (const at::Tensor& operand : operands) operands_.push_back(aligned(operand, Chunking::kPackBytes));
  for (const int64_t dtype : dtypes) results.push_back(new_tensor(shape, kDtypes[dtype]));
}

void Fusion::pass_to(Launch& launch, bool along_line) const {
  launch.source("fused", source_).flag("AlongLine", along_line);
  for (size_t i = 0; i < operands_.size(); ++i) launch.read(kOperands[i], operands_[i]);
  for (size_t i = 0; i < results.size(); ++i) launch.write(kResults[i], results[i]);
  launch.u64("fusion.zero", 0);
}

}  // namespace metalops
