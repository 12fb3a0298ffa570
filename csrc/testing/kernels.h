// What the tests need to know of kernels, and to force on them.
#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

void bind_kernel_testing(pybind11::module_& testing);

}  // namespace metalops
