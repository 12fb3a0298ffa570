// All that differs between releases of PyTorch, for C++, is in this folder: a header for each subject, so
// that a change rebuilds little. This one is for the base class of structured ops.
#pragma once

#include <torch/version.h>

// Named tensors left the `set_output` hooks in 2.13.
#if TORCH_VERSION_MINOR < 13
#define METALOPS_NAMES(...) __VA_ARGS__
#else
#define METALOPS_NAMES(...)
#endif
