#include "python/shader.h"

#include <c10/core/DeviceGuard.h>
#include <pybind11/stl.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/autograd/python_variable.h>
#include <torch/csrc/utils/pybind.h>

#include "runtime/chunking.h"

namespace py = pybind11;

namespace metalops {
namespace {

constexpr Fault kOutOfRange{Fault::Type::Index, "index out of range in a compiled kernel"};

// Its `struct Args` is a Fault, the thread count in 64 bits, and a member for each parameter.
class Shader {
 public:
  // Each parameter has a name, the role "read", "write" or "number", and a dtype. A number is a Scalar. With
  // `flat`, a tensor must be contiguous, and is a checked::Input or Output; otherwise it is a plain one,
  // whose layout the source knows.
  Shader(const std::string& name, const std::string& source,
         const std::vector<std::tuple<std::string, std::string, c10::ScalarType>>& parameters, bool flat,
         bool float64)
      : name_(intern(name)), source_(intern(source)), flat_(flat), float64_(float64) {
    for (const auto& [member, role, dtype] : parameters)
      parameters_.push_back({intern(member), role != "number", role == "write", dtype});
  }

  void launch(int64_t threads, int64_t group_size, const py::args& arguments) const {
    TORCH_CHECK_TYPE(arguments.size() == parameters_.size(), name_, " takes ", parameters_.size(),
                     " arguments, but got ", arguments.size());
    const c10::OptionalDeviceGuard guard(first_device(arguments));
    Launch launch = start(threads, group_size);
    bool aligned = true;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      if (!parameters_[i].is_tensor) {
        launch.scalar(parameters_[i].name, number(i, arguments[i]), parameters_[i].dtype);
        continue;
      }
      const at::Tensor& tensor = checked_tensor(i, arguments[i]);
      const Region region(tensor);
      pass(launch, parameters_[i], region, tensor.numel());
      aligned &= region.address % Chunking::kPackBytes == 0;
      if (flat_ && parameters_[i].writes && !tensor.is_inference())
        tensor.unsafeGetTensorImpl()->bump_version();
    }
    const py::gil_scoped_release released;
    launch.flag("Aligned", aligned && !flat_).run(ceil_div(threads, group_size), group_size);
  }

  // Compiles a flat kernel now, by running one group in which no thread has work.
  void compile(int64_t group_size) const {
    Launch launch = start(0, group_size);
    for (const Parameter& parameter : parameters_) {
      parameter.is_tensor ? pass(launch, parameter, Region(0, 0, parameter.dtype), 0)
                          : launch.scalar(parameter.name, 0, parameter.dtype);
    }
    const py::gil_scoped_release released;
    launch.flag("Aligned", false).run(1, group_size);
  }

  std::string exports(int64_t group_size) const {
    Launch launch = start(0, group_size);
    const py::gil_scoped_release released;
    return launch.flag("Aligned", false).exports(group_size);
  }

 private:
  struct Parameter {
    const char* name;
    bool is_tensor;
    bool writes;
    c10::ScalarType dtype;
  };

  Launch& pass(Launch& launch, const Parameter& parameter, const Region& region, int64_t count) const {
    const auto memory = [&](const char* name) -> Launch& {
      return parameter.writes ? launch.write(name, region) : launch.read(name, region);
    };
    if (!flat_) return memory(parameter.name);
    return launch.nested(parameter.name, [&](Launch&) { memory("_memory").u64("_count", count); });
  }

  Launch start(int64_t threads, int64_t group_size) const {
    const gpu::Properties& limits = properties();
    TORCH_CHECK_VALUE(threads >= 0 && threads <= kMaxIndex, name_, ": threads must be from 0 to ", kMaxIndex,
                      ", but is ", threads);
    TORCH_CHECK_VALUE(group_size >= 1 && group_size <= limits.max_group_size, name_,
                      ": group_size must be from 1 to ", limits.max_group_size, ", but is ", group_size);
    Launch launch("kernels/compiled");
    launch.source(name_, source_).fault(&kOutOfRange).u64("threads", threads);
    if (flat_) launch.compile_at_once();
    if (float64_) launch.type("Widest", c10::kDouble);  // raises on a device without it
    return launch;
  }

  static std::optional<c10::Device> first_device(const py::args& arguments) {
    for (const py::handle argument : arguments) {
      if (THPVariable_Check(argument.ptr()) && THPVariable_Unpack(argument.ptr()).is_privateuseone())
        return THPVariable_Unpack(argument.ptr()).device();
    }
    return std::nullopt;
  }

  const at::Tensor& checked_tensor(size_t i, py::handle argument) const {
    TORCH_CHECK_TYPE(THPVariable_Check(argument.ptr()), name_, ": argument ", i, " must be a tensor");
    const at::Tensor& tensor = THPVariable_Unpack(argument.ptr());
    TORCH_CHECK_TYPE(tensor.scalar_type() == parameters_[i].dtype, name_, ": argument ", i,
                     " must have dtype ", parameters_[i].dtype, ", but has ", tensor.scalar_type());
    TORCH_CHECK_VALUE(!flat_ || (tensor.is_contiguous() && !tensor.is_neg()), name_, ": argument ", i,
                      " must be contiguous");
    return tensor;
  }

  c10::Scalar number(size_t i, py::handle argument) const {
    const bool real = c10::isFloatingType(parameters_[i].dtype);
    TORCH_CHECK_TYPE(PyLong_Check(argument.ptr()) || (real && PyFloat_Check(argument.ptr())), name_,
                     ": argument ", i, " must be ", real ? "a number" : "an integer");
    return real ? c10::Scalar(argument.cast<double>()) : c10::Scalar(argument.cast<int64_t>());
  }

  const char* name_;
  const char* source_;
  bool flat_;
  bool float64_;
  std::vector<Parameter> parameters_;
};

}  // namespace

void bind_shader(py::module_& module) {
  py::class_<Shader>(module, "Shader")
      .def(py::init<const std::string&, const std::string&,
                    const std::vector<std::tuple<std::string, std::string, c10::ScalarType>>&, bool, bool>())
      .def("launch", torch::wrap_pybind_function(
                         [](const Shader& shader, int64_t threads, int64_t group_size,
                            const py::args& arguments) { shader.launch(threads, group_size, arguments); }))
      .def("compile", torch::wrap_pybind_function(
                          [](const Shader& shader, int64_t group_size) { shader.compile(group_size); }))
      .def("exports", torch::wrap_pybind_function([](const Shader& shader, int64_t group_size) {
             return shader.exports(group_size);
           }));
}

}  // namespace metalops
