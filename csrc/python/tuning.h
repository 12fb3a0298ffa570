// What `python -m torch_metalops tune` asks of the current device.
#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

void bind_tuning(pybind11::module_& module);

}  // namespace metalops
