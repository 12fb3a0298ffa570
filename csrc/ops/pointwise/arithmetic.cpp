// Arithmetic that is more than one expression over its arguments.
#include "generated/pointwise/arithmetic.h"

#include <ATen/ScalarOps.h>
#include <ATen/ops/pow.h>

namespace metalops::ops {

// PyTorch's own puts the base on the device as a float64, which a device may lack.
void pow_of_number(const at::Scalar& base, const at::Tensor& exponent, const at::Tensor& out) {
  at::Tensor result = out;
  if (base.equal(1)) {
    result.fill_(1);  // whatever the exponent, even a complex NaN
  } else {
    at::pow_out(result, at::native::wrapped_scalar_tensor(base), exponent);
  }
}

}  // namespace metalops::ops
