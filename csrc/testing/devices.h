// Makes a GPU worse than it is: as limited as Apple's, or lost at a chosen call.
#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

void bind_device_testing(pybind11::module_& testing);

}  // namespace metalops
