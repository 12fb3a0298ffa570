# torch.special. The `special::` functions are slow to compile, so their tests use few variants.

- op: lgamma
  dtypes: [ordinary]
  kernels:
    - expr: math::logGamma(self)

- op: mvlgamma
  dtypes: [floating, integral]
  kernels:
    - decomposition: aten
  samples: ["t(5, 37, low=2), 3"]

- op: digamma
  dtypes: [ordinary]
  kernels:
    - expr: math::digamma(self)

- op: polygamma
  dtypes: [ordinary]
  kernels:
    - expr: math::digamma(self)
      when: {n: 0}
    - expr: special::polygamma(n, self)
  tested_in: ops/pointwise/test_special.py

- op: special_xlog1py
  dtypes: [ordinary]
  kernels:
    - expr: "self == 0 && !math::isNan(other) ? 0 : self * math::log1p(other)"
  samples: ["t(5, 37), t(5, 37, low=0)"]

- op: special_entr
  dtypes: [ordinary]
  kernels:
    - expr: "self < 0 ? math::log(T(0)) : self == 0 ? 0 : -self * math::log(self)"
  tested_in: ops/pointwise/test_special.py

- op: special_erfcx
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::erfcx(self)
  tested_in: ops/pointwise/test_special.py

- op: special_log_ndtr
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::logNdtr(self)
  tested_in: ops/pointwise/test_special.py

- op: special_ndtri
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::ndtri(self)
  tested_in: ops/pointwise/test_special.py

- op: special_zeta
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::zeta(self, other)
  tested_in: ops/pointwise/test_special.py

- op: igamma
  dtypes: [floating]
  kernels:
    - expr: special::incompleteGamma(self, other, false)
  tested_in: ops/pointwise/test_special.py

- op: igammac
  dtypes: [floating]
  kernels:
    - expr: special::incompleteGamma(self, other, true)
  tested_in: ops/pointwise/test_special.py

- op: special_i0e
  dtypes: [ordinary]
  kernels:
    - expr: special::scaledI(0, self)
  tested_in: ops/pointwise/test_special.py

- op: special_i1e
  dtypes: [ordinary]
  kernels:
    - expr: special::scaledI(1, self)
  tested_in: ops/pointwise/test_special.py

- op: i0
  dtypes: [ordinary]
  kernels:
    - expr: special::besselI(0, self)
  tested_in: ops/pointwise/test_special.py

- op: special_i1
  dtypes: [ordinary]
  kernels:
    - expr: special::besselI(1, self)
  tested_in: ops/pointwise/test_special.py

- op: special_modified_bessel_i0
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::besselI(0, self)
  tested_in: ops/pointwise/test_special.py

- op: special_bessel_j0
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::besselJ(0, self)
  tested_in: ops/pointwise/test_special.py

- op: special_bessel_y0
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::besselY(0, self)
  tested_in: ops/pointwise/test_special.py

- op: special_modified_bessel_k0
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::besselK(T(0), self)
  tested_in: ops/pointwise/test_special.py

- op: special_scaled_modified_bessel_k0
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::scaledK(T(0), x)
  tested_in: ops/pointwise/test_special.py

- op: special_modified_bessel_i1
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::besselI(1, self)
  tested_in: ops/pointwise/test_special.py

- op: special_bessel_j1
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::besselJ(1, self)
  tested_in: ops/pointwise/test_special.py

- op: special_bessel_y1
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::besselY(1, self)
  tested_in: ops/pointwise/test_special.py

- op: special_modified_bessel_k1
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::besselK(T(1), self)
  tested_in: ops/pointwise/test_special.py

- op: special_scaled_modified_bessel_k1
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::scaledK(T(1), x)
  tested_in: ops/pointwise/test_special.py

- op: special_spherical_bessel_j0
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: "x == 0 ? 1 : math::isInfinite(x) ? 0 : math::divide(math::sin(x), x)"
  tested_in: ops/pointwise/test_special.py

- op: special_airy_ai
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::airy(x)
  tested_in: ops/pointwise/test_special.py

- op: special_chebyshev_polynomial_t
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::chebyshev(x, n, x)
  tested_in: ops/pointwise/test_special.py

- op: special_shifted_chebyshev_polynomial_t
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::chebyshev(2 * x - 1, n, 2 * x - 1)
  tested_in: ops/pointwise/test_special.py

- op: special_chebyshev_polynomial_u
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::chebyshev(x, n, 2 * x)
  tested_in: ops/pointwise/test_special.py

- op: special_shifted_chebyshev_polynomial_u
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::chebyshev(2 * x - 1, n, 4 * x - 2)
  tested_in: ops/pointwise/test_special.py

- op: special_chebyshev_polynomial_v
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::chebyshev(x, n, 2 * x - 1)
  tested_in: ops/pointwise/test_special.py

- op: special_shifted_chebyshev_polynomial_v
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::chebyshev(2 * x - 1, n, 4 * x - 3)
  tested_in: ops/pointwise/test_special.py

- op: special_chebyshev_polynomial_w
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::chebyshev(x, n, 2 * x + 1)
  tested_in: ops/pointwise/test_special.py

- op: special_shifted_chebyshev_polynomial_w
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::chebyshev(2 * x - 1, n, 4 * x - 1)
  tested_in: ops/pointwise/test_special.py

- op: special_hermite_polynomial_h
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::hermite(x, n, T(2))
  tested_in: ops/pointwise/test_special.py

- op: special_hermite_polynomial_he
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::hermite(x, n, T(1))
  tested_in: ops/pointwise/test_special.py

- op: special_laguerre_polynomial_l
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::laguerre(x, n)
      fails: special::isTooSlow(n)
      message: the degree can be at most 10000
  tested_in: ops/pointwise/test_special.py

- op: special_legendre_polynomial_p
  dtypes: [float32, float64, integral, bool]
  kernels:
    - expr: special::legendre(x, n)
      fails: special::isTooSlow(n)
      message: the degree can be at most 10000
  tested_in: ops/pointwise/test_special.py
