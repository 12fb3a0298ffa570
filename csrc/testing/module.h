#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

// Adds the submodule `testing`: switches that only the tests use.
void bind_testing(pybind11::module_& module);

}  // namespace metalops
