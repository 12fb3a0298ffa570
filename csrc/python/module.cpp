// torch_metalops._C
#include <ATen/Context.h>
#include <pybind11/functional.h>
#include <pybind11/stl.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/Generator.h>

#include "python/arguments.h"
#include "python/exit.h"
#include "python/intercept.h"
#include "python/shader.h"
#include "python/tuning.h"
#include "runtime/device.h"
#include "runtime/settings.h"
#include "testing/module.h"
#include "torch/accelerator.h"
#include "torch/decompositions.h"
#include "torch/fallback.h"
#include "torch/generator.h"
#include "torch/graph.h"

namespace py = pybind11;

namespace metalops {
namespace {

void bind_properties(py::module_& module) {
  using P = gpu::Properties;
  constexpr const char* kKinds[] = {"discrete", "integrated", "software"};
  py::class_<P>(module, "DeviceProperties")
      .def_readonly("name", &P::name)
      .def_readonly("total_memory", &P::total_memory)
      .def_readonly("multi_processor_count", &P::compute_units)
      .def_readonly("warp_size", &P::subgroup_size)
      .def_readonly("shared_memory_per_block", &P::shared_memory)
      .def_property_readonly(
          "_details",
          [kKinds](const P& p) {
            using namespace py::literals;
            return py::dict(
                "kind"_a = kKinds[static_cast<int>(p.kind)], "driver"_a = p.driver,
                "max_allocation"_a = p.max_allocation, "max_argument_bytes"_a = p.max_argument_bytes,
                "max_groups"_a = p.max_groups, "registers"_a = p.registers, "float16"_a = p.float16,
                "float64"_a = p.float64, "atomic_float32"_a = p.atomic_float32,
                "atomic_int64"_a = p.atomic_int64,
                "matrix_shape"_a = c10::str(p.matrix_shape.m, "x", p.matrix_shape.n, "x", p.matrix_shape.k),
                "matrix_float16"_a = p.matrix_float16, "matrix_bfloat16"_a = p.matrix_bfloat16,
                "matrix_int8"_a = p.matrix_int8.k > 0, "integer_dot"_a = p.integer_dot,
                "matrix_8x8"_a = p.matrix_8x8);
          })
      .def("__repr__", [](const P& p) {
        return c10::str("DeviceProperties(name='", p.name, "', total_memory=", p.total_memory >> 20, "MB)");
      });
}

std::map<std::string, uint64_t> counters() {
  std::map<std::string, uint64_t> totals{
      {"dispatches", 0}, {"barriers", 0}, {"submissions", 0}, {"compilations", 0}};
  for (Device* open : open_devices()) {
    totals["dispatches"] += open->stream.counters().dispatches;
    totals["barriers"] += open->stream.counters().barriers;
    totals["submissions"] += open->stream.counters().submissions;
    totals["compilations"] += open->kernels.compilations();
  }
  return totals;
}

unsigned long main_thread = 0;

// Only the main thread handles signals, and another may not take the lock while Python exits.
void raise_if_interrupted() {
  if (PyThread_get_thread_ident() != main_thread || !Py_IsInitialized()) return;
  const py::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() == 0) return;
  python_error error;
  error.persist();
  throw error;
}

void configure(std::string backend, std::string fallback, std::string shader_dir, std::string cache_dir,
               std::string slang_library) {
  const FallbackMode mode = fallback == "error"   ? FallbackMode::Error
                            : fallback == "allow" ? FallbackMode::Allow
                                                  : FallbackMode::Warn;
  Settings& all = settings();
  all.backend = std::move(backend);
  all.fallback = mode;
  all.shader_dir = std::move(shader_dir);
  all.cache_dir = std::move(cache_dir);
  all.slang_library = std::move(slang_library);
  all.raise_if_interrupted = raise_if_interrupted;
  // Until then PyTorch takes no pointer for pinned. It starts nothing.
  at::globalContext().lazyInitDevice(c10::kPrivateUse1);
  main_thread = py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
}

}  // namespace
}  // namespace metalops

PYBIND11_MODULE(_C, module) {
  using namespace metalops;
  // Translates c10's errors, and lets other Python threads run meanwhile.
  const auto def = [&](const char* name, auto function) {
    module.def(name, torch::wrap_pybind_function_no_gil(std::move(function)));
  };
  bind_properties(module);
  bind_interception(module);
  bind_arguments(module);
  bind_shader(module);
  bind_tuning(module);
  bind_testing(module);
  module.def("configure", configure);
  module.def("python_decompositions", python_decompositions);
  module.def("fallback_counts", fallback_counts);
  module.def("watch_fallbacks", [](decltype(Settings::on_fallback) watcher) {
    settings().fallback = FallbackMode::Allow;
    settings().on_fallback = std::move(watcher);
  });
  module.def("is_in_bad_fork", is_in_bad_fork);
  module.def("is_initialized", is_open_anywhere);
  module.def("device_count", [] { return int{device_count()}; });
  module.def("refusals", refusals);
  module.def("current_device", [] { return int{current_device_index()}; });
  module.def("seed_default_generators", seed_default_generators);
  module.def("default_generator", [](int8_t index) {
    return py::reinterpret_steal<py::object>(THPGenerator_Wrap(default_generator(index)));
  });
  def("set_device", [](int8_t index) {
    properties(index);
    current_device_index() = index;
  });
  def("properties", [](int8_t index) { return properties(index); });
  def("open", [] { device(); });
  def("synchronize", [](int8_t index) { device(index).stream.synchronize(); });
  def("prepare_to_exit", [] { prepare_to_exit(); });
  py::class_<Graph>(module, "Graph").def(py::init<>());
  module.def("new_pool", Graph::new_pool);
  def("begin_capture", [](Graph& graph, uint64_t pool) { graph.begin_capture(pool); });
  def("end_capture", [](Graph& graph) { graph.end_capture(); });
  def("replay", [](Graph& graph) { graph.replay(); });
  def("written_addresses", [](Graph& graph) { return graph.written_addresses(); });
  def("is_capturing", [] { return Graph::capturing() != nullptr; });
  def("counters", [] { return counters(); });
  def("set_memory_limit", [](int8_t index, size_t bytes) { device(index).allocator.set_limit(bytes); });
  def("share_accelerator", [] { share_accelerator(); });
  module.def("claim_accelerator", claim_accelerator);
  module.def("lend_accelerator", lend_accelerator);
}
