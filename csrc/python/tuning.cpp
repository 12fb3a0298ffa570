#include "python/tuning.h"

#include <pybind11/stl.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/utils/pybind.h>

#include "kernels/gemm_tuning.h"
#include "runtime/device.h"

namespace metalops {
namespace {

// Each variant so far: its name, the seconds that the driver took to compile it, the registers that it
// spills, and whether it has run.
std::vector<std::tuple<std::string, double, uint64_t, bool>> compiled_kernels() {
  decltype(compiled_kernels()) all;
  for (const Kernel* kernel : device().kernels.kernels())
    all.emplace_back(kernel->name, kernel->seconds, kernel->pipeline ? kernel->pipeline->spills : 0,
                     kernel->has_run);
  return all;
}

}  // namespace

void bind_tuning(pybind11::module_& module) {
  module.def("compiled_kernels", torch::wrap_pybind_function(compiled_kernels));
  module.def("candidate_tilings", torch::wrap_pybind_function(candidate_tilings));
  module.def("use_tiling_speeds", torch::wrap_pybind_function(use_tiling_speeds));
  module.def("keep_tiling_speeds", torch::wrap_pybind_function(keep_tiling_speeds));
}

}  // namespace metalops
