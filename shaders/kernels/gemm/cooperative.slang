// The tier of Vulkan's cooperative matrices. `at` counts `packs`.
#include "kernels/gemm/matrices.slang"

using namespace linalg;

typealias FragmentA = CoopMat<Factor, MemoryScope.Subgroup, FragmentM, FragmentK, CoopMatMatrixUse.MatrixA>;
typealias FragmentB = CoopMat<Factor, MemoryScope.Subgroup, FragmentK, FragmentN, CoopMatMatrixUse.MatrixB>;
typealias FragmentC = CoopMat<Accumulated, MemoryScope.Subgroup, FragmentM, FragmentN, CoopMatMatrixUse.MatrixAccumulator>;

[ForceInline]
FragmentA loadA(uint at) {
  return AlongKA ? FragmentA.Load<CoopMatMatrixLayout.RowMajor>(packs, at, PitchA)
                 : FragmentA.Load<CoopMatMatrixLayout.ColumnMajor>(packs, at, PitchA);
}

[ForceInline]
FragmentB loadB(uint at) {
  return AlongKB ? FragmentB.Load<CoopMatMatrixLayout.ColumnMajor>(packs, at, PitchB)
                 : FragmentB.Load<CoopMatMatrixLayout.RowMajor>(packs, at, PitchB);
}

[ForceInline]
FragmentC multiplyAdd(FragmentA a, FragmentB b, FragmentC c) { return coopMatMulAdd<Accumulated, false>(a, b, c); }

[ForceInline]
void storeC(FragmentC c, uint at) { c.Store<CoopMatMatrixLayout.RowMajor>(packs, at, PitchC); }
