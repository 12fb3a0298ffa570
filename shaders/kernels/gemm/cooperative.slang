// The tier of Vulkan's cooperative matrices.
#include "kernels/gemm/fragments.slang"
#include "kernels/gemm/matrices.slang"

typealias Cell = uint4;
