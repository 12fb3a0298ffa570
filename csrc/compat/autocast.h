// The ops that CUDA autocasts to float32 and that a release leaves out of its list for every device.
#pragma once

#include <torch/version.h>

#if TORCH_VERSION_MINOR >= 14
#define METALOPS_MORE_FLOAT32_OPS "linalg_matrix_sqrth"
#else
#define METALOPS_MORE_FLOAT32_OPS
#endif
