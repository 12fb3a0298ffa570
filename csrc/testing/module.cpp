#include "testing/module.h"

#include "testing/devices.h"
#include "testing/kernels.h"
#include "testing/ops.h"

namespace metalops {

void bind_testing(pybind11::module_& module) {
  pybind11::module_ testing = module.def_submodule("testing");
  bind_device_testing(testing);
  bind_kernel_testing(testing);
  bind_op_testing(testing);
}

}  // namespace metalops
