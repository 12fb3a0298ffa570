// Eigenvalues of Hermitian matrices.
#include "generated/linalg/eigh.h"

#include "kernels/complex.h"
#include "ops/linalg/jacobi.h"

namespace metalops::ops {

using at::Tensor;

// One triangle of `vectors` is the matrix.
void eigh(const Tensor& values, const Tensor& vectors, const Tensor& infos, bool upper, bool with_vectors) {
  const Tensor given = batched(vectors), a = upper ? given.triu() : given.tril();
  a.add_((upper ? given.triu(1) : given.tril(-1)).mH().resolve_conj());
  const Tensor magnitude = magnitude_of(a);
  const Jacobi jacobi(a.div_(magnitude), with_vectors);
  jacobi.run(/*hermitian=*/true, infos);
  const Tensor diagonal = jacobi.matrix().diagonal(0, 1, 2);
  const auto [sorted, order] = (a.is_complex() ? part(diagonal, 0) : diagonal).sort(1);
  batched_columns(values).copy_(sorted.unsqueeze(2).mul_(magnitude));
  if (with_vectors) given.copy_(columns_in_order(jacobi.vectors(), order));
}

}  // namespace metalops::ops
