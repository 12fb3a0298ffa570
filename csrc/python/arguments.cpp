#include "python/arguments.h"

#include <torch/csrc/Exceptions.h>
#include <torch/csrc/autograd/python_variable.h>

#include <algorithm>

namespace py = pybind11;

namespace metalops {
namespace {

bool share_a_storage(const py::tuple& tensors) {
  std::vector<const c10::StorageImpl*> storages;
  for (const py::handle tensor : tensors) {
    TORCH_CHECK_TYPE(THPVariable_Check(tensor.ptr()), "expected a tensor");
    storages.push_back(THPVariable_Unpack(tensor.ptr()).storage().unsafeGetStorageImpl());
  }
  std::ranges::sort(storages);
  return std::ranges::adjacent_find(storages) != storages.end();
}

// Equal for two lists whose parameters lie at the same addresses, and whose other tensors have the same
// sizes, strides, dtypes and devices. Dynamo has checked the parameters' shapes already.
py::bytes describe_tensors(const py::list& arguments) {
  std::vector<int64_t> words;
  for (const py::handle argument : arguments) {
    if (!THPVariable_Check(argument.ptr())) continue;
    const at::Tensor& tensor = THPVariable_Unpack(argument.ptr());
    if (py::type::handle_of(argument).ptr() == ParameterClass) {
      words.insert(words.end(), {-1, reinterpret_cast<intptr_t>(tensor.const_data_ptr())});
      continue;
    }
    words.insert(words.end(), {tensor.dim(), int64_t(tensor.scalar_type()), int64_t(tensor.device().type()),
                               tensor.device().index()});
    for (const at::IntArrayRef each : {tensor.sizes(), tensor.strides()})
      words.insert(words.end(), each.begin(), each.end());
  }
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int64_t)};
}

}  // namespace

void bind_arguments(py::module_& module) {
  module.def("share_a_storage", torch::wrap_pybind_function(share_a_storage));
  module.def("describe_tensors", torch::wrap_pybind_function(describe_tensors));
}

}  // namespace metalops
