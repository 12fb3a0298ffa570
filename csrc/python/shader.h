#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

// Adds `Shader`: a kernel whose source comes from Python, from a user or from torch.compile.
void bind_shader(pybind11::module_& module);

}  // namespace metalops
