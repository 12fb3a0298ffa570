#include "torch/libraries.h"

#include <ATen/core/op_registration/infer_schema.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include <atomic>

#include "torch/fallback.h"

namespace metalops {
namespace {

// The dispatcher keeps a kernel for an op that has yet to be defined. It would check a typed one against the
// definition, and a mismatch would abort the library's import. So this one is boxed, and checks for itself.
class LibraryKernel final : public c10::OperatorKernel {
 public:
  LibraryKernel(c10::FunctionSchema schema, c10::KernelFunction kernel)
      : schema_(std::move(schema)), kernel_(std::move(kernel)) {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
    if (!c10::findSchemaDifferences(schema_, op.schema())) return kernel_.callBoxed(op, keys, stack);
    if (!warned_.test_and_set())
      TORCH_WARN("The metalops kernel is for ", schema_, ", but the installed library has ", op.schema());
    fall_back(op, stack);
  }

 private:
  c10::FunctionSchema schema_;
  c10::KernelFunction kernel_;
  std::atomic_flag warned_;
};

}  // namespace

void implement_library_op(torch::Library& library, const char* schema, c10::KernelFunction kernel) {
  c10::FunctionSchema parsed = torch::jit::parseSchema(schema);
  const std::string name = c10::toString(parsed.operator_name());
  auto checked = std::make_unique<LibraryKernel>(std::move(parsed), std::move(kernel));
  library.impl(name.c_str(), torch::CppFunction::makeFromBoxedFunctor(std::move(checked)));
}

}  // namespace metalops
