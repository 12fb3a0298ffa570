// Making complex tensors.
#include "generated/pointwise/complex.h"

#include <ATen/ops/polar.h>

#include "kernels/complex.h"
#include "kernels/copy.h"
#include "kernels/map.h"

namespace metalops::ops {

void join_parts(at::TensorIterator& iter) {
  static const Functor kJoin("ops/pointwise/complex", "JoinParts", {"re", "im"});
  if (iter.dtype(0) != c10::kComplexHalf) return map(iter, iter.dtype(0), kJoin);
  for (const int i : {0, 1}) part(iter.output(), i).copy_(iter.input(i));
}

void conjugate(at::TensorIteratorBase& iter) {
  static const Functor kConjugate("ops/pointwise/complex", "Conjugate", {"z"});
  iter.output().is_complex() ? map(iter, kConjugate) : copy_on_device(iter.output(), iter.input());
}

void polar(at::TensorIterator& iter) {
  static const Functor kPolar("ops/pointwise/complex", "Polar", {"size", "angle"});
  if (iter.dtype(0) != c10::kComplexHalf) return map(iter, iter.dtype(0), kPolar);
  iter.output().copy_(at::polar(iter.input(0).to(c10::kFloat), iter.input(1).to(c10::kFloat)));
}

}  // namespace metalops::ops
