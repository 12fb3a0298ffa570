// torch.distributed's collectives: the group's CPU back end runs each on pinned copies of the tensors.
#include <ATen/EmptyTensor.h>

#include <mutex>
#include <torch/csrc/distributed/c10d/Work.hpp>

#include "torch/pinned.h"

namespace metalops {
namespace {

constexpr c10::DispatchKeySet kOnHost(c10::DispatchKey::CPU);

// Replaces each tensor in a value, or in its nested lists.
template <class Function>
c10::IValue map_tensors(const c10::IValue& value, const Function& function) {
  if (value.isTensor()) return function(value.toTensor());
  if (!value.isList()) return value;
  c10::impl::GenericList mapped(value.toList().elementType());
  for (const c10::IValue& item : value.toListRef()) mapped.push_back(map_tensors(item, function));
  return mapped;
}

at::Tensor host_copy(const at::Tensor& tensor) {
  if (tensor.is_sparse()) return tensor.cpu();
  const at::Tensor host = at::detail::empty_generic(tensor.sizes(), pinned_allocator(), kOnHost,
                                                    tensor.scalar_type(), std::nullopt);
  return host.copy_(tensor);
}

// Tensors, and the host copies that receive their new values.
class Outputs {
 public:
  void add(const at::Tensor& ours, const at::Tensor& host) {
    tensors.push_back(ours);
    staged_.push_back(host);
  }

  void upload() {
    std::call_once(uploaded_, [&] {
      for (size_t i = 0; i < tensors.size(); ++i) {
        if (tensors[i].is_sparse()) {  // which gets new indices and values, so no alias of it will do
          const at::NoGradGuard no_grad;
          tensors[i].copy_(staged_[i]);
        } else {
          const c10::InferenceMode any_tensor_may_be_written;
          tensors[i].variable_data().copy_(staged_[i]);
        }
      }
    });
  }

  std::vector<at::Tensor> tensors;

 private:
  std::vector<at::Tensor> staged_;
  std::once_flag uploaded_;
};

// Complete once the CPU's work is, and its results are on their way to the device.
class StagedWork final : public c10d::Work {
 public:
  StagedWork(c10::intrusive_ptr<c10d::Work> on_host, std::shared_ptr<Outputs> outputs)
      : Work(-1, on_host->retrieveOpType()), on_host_(std::move(on_host)), outputs_(std::move(outputs)) {}

  bool wait(std::chrono::milliseconds timeout) override {
    if (!on_host_->wait(timeout)) return false;
    outputs_->upload();
    return true;
  }

  bool isCompleted() override {
    if (!on_host_->isCompleted()) return false;
    if (on_host_->isSuccess()) outputs_->upload();
    return true;
  }

  c10::intrusive_ptr<c10::ivalue::Future> getFuture() override {
    const auto finish = [outputs = outputs_](c10::ivalue::Future& on_host) {
      on_host.value();  // raises its error
      outputs->upload();
      return c10::IValue(outputs->tensors);
    };
    return on_host_->getFuture()->then(finish, c10::ListType::ofTensors());
  }

  std::vector<at::Tensor> result() override {
    wait(kNoTimeout);
    return outputs_->tensors;
  }

  bool isSuccess() const override { return on_host_->isSuccess(); }
  std::exception_ptr exception() const override { return on_host_->exception(); }
  int sourceRank() const override { return on_host_->sourceRank(); }
  void abort() override { on_host_->abort(); }

 private:
  const c10::intrusive_ptr<c10d::Work> on_host_;
  const std::shared_ptr<Outputs> outputs_;
};

// A collective writes to its first argument, if to any. It returns a Work, maybe after that argument.
void run_staged(const c10::OperatorHandle& op, c10::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  const auto arguments = stack->end() - schema.arguments().size();
  const c10::IValue first = *arguments;
  const bool writes = schema.name().ends_with('_');
  // As for NCCL, only the number of elements counts in these. Gloo would split the first dimension.
  const bool flat =
      schema.name() == "c10d::_allgather_base_" || schema.name() == "c10d::_reduce_scatter_base_";
  auto outputs = std::make_shared<Outputs>();
  for (auto argument = arguments; argument != stack->end(); ++argument) {
    *argument = map_tensors(*argument, [&](const at::Tensor& tensor) {
      if (!tensor.defined() || !tensor.is_privateuseone()) return tensor;
      const at::Tensor host = host_copy(tensor.detach());
      if (writes && argument == arguments) outputs->add(tensor, host);
      return flat ? host.view(-1) : host;
    });
  }
  op.redispatchBoxed(kOnHost, stack);
  if (schema.returns().size() == 2) *(stack->end() - 2) = first;
  if (auto on_host = stack->back().toCustomClass<c10d::Work>()) {
    stack->back() =
        c10::intrusive_ptr<c10d::Work>(c10::make_intrusive<StagedWork>(std::move(on_host), outputs));
  } else {
    outputs->upload();
  }
}

// PyTorch has kernels for these already, which hand the tensors over as they are, and warns when one is
// replaced.
struct Quiet final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

// Those of any supported release.
// clang-format off
constexpr const char* kCollectives[] = {
    "_allgather_base_", "_reduce_scatter_base_", "allgather_", "allgather_coalesced_",
    "allgather_into_tensor_coalesced_", "allreduce_", "allreduce_coalesced_", "alltoall_", "alltoall_base_",
    "barrier", "broadcast_", "gather_", "gather_into_tensor_", "recv_", "recv_any_source_", "reduce_",
    "reduce_scatter_", "reduce_scatter_tensor_coalesced_", "scatter_", "send"};
// clang-format on

TORCH_LIBRARY_IMPL(c10d, PrivateUse1, library) {
  Quiet quiet;
  const c10::WarningUtils::WarningHandlerGuard guard(&quiet);
  const c10::WarningUtils::WarnAlways keep_the_one_warning_for_others;
  for (const char* name : kCollectives) {
    if (!c10::Dispatcher::singleton().findSchema({std::string("c10d::") + name, ""})) continue;
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<run_staged>());
  }
}

// For sparse gradients. Gloo has no other collective for them.
TORCH_LIBRARY_IMPL(c10d, SparsePrivateUse1, library) {
  if (c10::Dispatcher::singleton().findSchema({"c10d::allreduce_", ""}))
    library.impl("allreduce_", torch::CppFunction::makeFromBoxedFunction<run_staged>());
}

}  // namespace
}  // namespace metalops
