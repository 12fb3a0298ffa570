// Makes a GPU as limited as Apple's or lost at a chosen call, and shows its pinned memory.
#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

void bind_device_testing(pybind11::module_& testing);

}  // namespace metalops
