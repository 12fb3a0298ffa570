#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

// Adds what a compiled graph asks of its arguments at each call. A model has hundreds, and in Python these
// loops took a twelfth of a step of `generate`.
void bind_arguments(pybind11::module_& module);

}  // namespace metalops
