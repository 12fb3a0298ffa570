// Lets Python rewrite the arguments of one of PyTorch's built-in functions, for METALOPS_AS_CUDA. A wrapper
// would be another object, which Dynamo, TorchScript, tensor subclasses and earlier imports would not take
// for the function.
#pragma once

#include <pybind11/pybind11.h>

namespace metalops {

void bind_interception(pybind11::module_& module);

}  // namespace metalops
