// The tier of Metal's simdgroup_matrix.
#include "kernels/gemm/fragments.slang"
#include "kernels/gemm/matrices.slang"

// For Metal, Slang loads fragments from an array of anything but vectors.
struct Cell {
  uint4 words;
  __subscript(uint i) -> uint { get { return words[i]; } }
}
