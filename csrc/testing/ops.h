// Writes down which ops are called on the device.
#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

void bind_op_testing(pybind11::module_& testing);

}  // namespace metalops
