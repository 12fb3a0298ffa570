# Element-wise ops over lists of tensors. PyTorch runs those that are not listed tensor by tensor.

- op: [_foreach_add.Scalar, _foreach_add.List, _foreach_add.ScalarList, _foreach_add.Tensor]
  dtypes: [ordinary, complex]
  kernels:
    - each: a + c * b
  tested_in: ops/foreach/test_foreach.py

- op: [_foreach_sub.Scalar, _foreach_sub.List, _foreach_sub.ScalarList]
  dtypes: [ordinary, complex]
  kernels:
    - each: a - c * b
  tested_in: ops/foreach/test_foreach.py

- op: [_foreach_mul.Scalar, _foreach_mul.List, _foreach_mul.ScalarList, _foreach_mul.Tensor]
  dtypes: [ordinary, complex]
  kernels:
    - each: a * b
  tested_in: ops/foreach/test_foreach.py

- op: [_foreach_div.Scalar, _foreach_div.List, _foreach_div.ScalarList, _foreach_div.Tensor]
  dtypes: [ordinary, complex]
  kernels:
    - each: math::divide(a, b)
  tested_in: ops/foreach/test_foreach.py

- op:
    - _foreach_maximum.Scalar
    - _foreach_maximum.List
    - _foreach_maximum.ScalarList
    - _foreach_clamp_min.Scalar
    - _foreach_clamp_min.List
    - _foreach_clamp_min.ScalarList
  dtypes: [ordinary, complex]
  kernels:
    - each: math::maximum(a, b)
  tested_in: ops/foreach/test_foreach.py

- op:
    - _foreach_minimum.Scalar
    - _foreach_minimum.List
    - _foreach_minimum.ScalarList
    - _foreach_clamp_max.Scalar
    - _foreach_clamp_max.List
    - _foreach_clamp_max.ScalarList
  dtypes: [ordinary, complex]
  kernels:
    - each: math::minimum(a, b)
  tested_in: ops/foreach/test_foreach.py

- op: [_foreach_pow.Scalar, _foreach_pow.List, _foreach_pow.ScalarList, _foreach_pow.ScalarAndTensor]
  dtypes: [ordinary, complex]
  kernels:
    - each: math::pow(a, b)
  tested_in: ops/foreach/test_foreach.py

- op: [_foreach_lerp.Scalar, _foreach_lerp.List, _foreach_lerp.ScalarList]
  dtypes: [ordinary, complex]
  kernels:
    - each: math::lerp(a, b, c)
  tested_in: ops/foreach/test_foreach.py

- op: [_foreach_addcmul.Scalar, _foreach_addcmul.ScalarList]
  dtypes: [ordinary, complex]
  kernels:
    - each: a + d * b * c
  tested_in: ops/foreach/test_foreach.py

- op: [_foreach_addcdiv.Scalar, _foreach_addcdiv.ScalarList]
  dtypes: [ordinary, complex]
  kernels:
    - each: a + math::divide(d * b, c)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_neg
  dtypes: [ordinary, complex]
  kernels:
    - each: math::negate(a)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_abs
  dtypes: [ordinary, complex]
  kernels:
    - each: math::abs(a)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_sign
  dtypes: [ordinary, complex]
  kernels:
    - each: int(a > 0) - int(a < 0)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_sqrt
  dtypes: [ordinary, complex]
  kernels:
    - each: math::sqrt(a)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_rsqrt
  dtypes: [ordinary, complex]
  kernels:
    - each: math::rsqrt(a)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_reciprocal
  dtypes: [ordinary, complex]
  kernels:
    - each: math::divide(T(1), a)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_exp
  dtypes: [ordinary, complex]
  kernels:
    - each: math::exp(a)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_log
  dtypes: [ordinary, complex]
  kernels:
    - each: math::log(a)
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_zero_
  dtypes: [ordinary, complex]
  kernels:
    - each: "0"
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_copy_
  dtypes: [ordinary, complex]
  kernels:
    - each: b
  tested_in: ops/foreach/test_foreach.py

- op: _foreach_norm.Scalar
  dtypes: [floating, complex]
  kernels:
    - function: foreach_norm
  tested_in: ops/foreach/test_foreach.py
