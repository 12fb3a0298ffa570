"""The factorisations on both sides of their thresholds, and on singular and badly scaled matrices.

Results that are unique are compared with the CPU's in double precision, and the others by what defines them. Either
way the error is measured against the largest element, since that is all that a stable method promises.
"""

import itertools
import math

import pytest
import torch
from torch import linalg
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

from support import DEVICE, check_exact, needs_float64, to_device, widened
from support.gradients import with_gradients
from torch_metalops._compat import at_least

F32, F64, C64, C128 = torch.float32, torch.float64, torch.complex64, torch.complex128
# A small group, the largest matrix that is one panel, and the first that isn't.
SIZES = [(5, C64), (64, F32), (65, F32)]
# Each costs a minute of compilation.
SIZES_FOR_ALL_DTYPES = [(67, C64), (67, F64), (67, C128)]
PINV_NEEDS_FLOAT64 = needs_float64("PyTorch's pinv puts its tolerances on the device in float64", NotImplementedError)


def pytest_generate_tests(metafunc):
    if "dtype" in metafunc.fixturenames:
        more = SIZES_FOR_ALL_DTYPES if metafunc.config.getoption("--all-dtypes") else []
        metafunc.parametrize(("size", "dtype"), SIZES + more)


def assert_near(got, want, roundings=100):
    for ours, theirs in zip(tree_leaves(got), tree_leaves(want), strict=True):
        ours = ours.detach().cpu()
        inexact = ours.is_floating_point() or ours.is_complex()
        limit = roundings * torch.finfo(ours.dtype).eps * theirs.abs().max().item() if inexact and ours.numel() else 0
        torch.testing.assert_close(ours, theirs.detach().to(ours.dtype), rtol=0, atol=limit)


def check_near(function, *args, roundings=100):
    assert_near(function(*to_device(args)), function(*widened(args)), roundings)


def on_device(function, matrix, **options):
    return [result.cpu() for result in tree_leaves(function(matrix.to(DEVICE), **options))]


def tame(*batch, size, dtype):
    """Its singular values lie between 1 and 2, and its pivots are anywhere."""
    q = linalg.qr(torch.randn(*batch, size, size, dtype=dtype)).Q
    return q * (1 + torch.rand(size))


def assert_orthonormal(vectors):
    assert_near(vectors.mH @ vectors, torch.eye(vectors.shape[-1]).expand(*vectors.shape[:-2], -1, -1))


def awkward_matrices(size):
    """Singular, defective, with repeated eigenvalues, and at both ends of the range."""
    thin, eye = torch.randn(size, 2), torch.eye(size)
    graded = torch.randn(size, size) * torch.logspace(0, -12, size)
    plain = torch.randn(size, size)
    kinds = [0 * eye, eye, torch.ones(size, size), thin @ thin.T, eye.roll(1, 0), eye.roll(1, 1).triu(), graded]
    return [*kinds, plain - plain.T, 1e30 * plain, 1e-30 * plain]


def test_triangular_solves(size, dtype):
    def solves(a, b):
        return [
            linalg.solve_triangular(a, b, upper=True),
            linalg.solve_triangular(a.mH, b.mT, upper=False, left=False, unitriangular=True),
            torch.triangular_solve(b, a, upper=False, transpose=True).solution,
        ]

    a = torch.eye(size) + torch.randn(size, size, dtype=dtype) / size
    check_near(solves, a, torch.randn(2, size, size, dtype=dtype))


def test_triangular_solves_of_views():
    def solves(a, b):
        views = [a, a.mT, a.conj(), a.mH, a._neg_view()]
        outs = [lambda: None, lambda: torch.empty_like(b), lambda: torch.empty_like(b).mH]
        options = itertools.product(views, outs, (True, False))
        return [linalg.solve_triangular(a, b, upper=True, left=left, out=out()) for a, out, left in options]

    check_near(solves, torch.randn(5, 5, dtype=C64) + 3 * torch.eye(5), torch.randn(5, 5, dtype=C64))


def test_lu(size, dtype):
    def results(a, b):
        factors = linalg.lu_factor(a)
        return factors, linalg.lu_solve(*factors, b, adjoint=True), linalg.inv(a), linalg.slogdet(a)

    check_near(results, tame(2, size=size, dtype=dtype), torch.randn(size, size, dtype=dtype))


@pytest.mark.parametrize(
    "shape", [(3, 5), (2, 70000), (70, 3, 2), (512, 9), (513, 9), (8192, 6), (8193, 6), (70000, 2)], ids=str
)
def test_lu_and_qr_of_oblong_matrices(shape):
    """Several to a group; one row for each thread, and more; and too tall for a group's registers."""
    check_near(lambda a: (linalg.lu_factor(a), linalg.qr(a)), torch.randn(shape))


def test_lu_unpacks_and_can_skip_pivoting():
    a = torch.randn(2, 5, 5) + 3 * torch.eye(5)
    check_near(linalg.lu, a.flip(1))
    _, lower, upper = on_device(linalg.lu, a, pivot=False)
    assert_near(lower @ upper, a)


def test_info_names_the_first_failure():
    a = torch.eye(65).repeat(3, 1, 1)
    a[1, -1, -1] = a[2, 2, 2] = a[2, 4, 4] = a[2, -1, -1] = 0
    check_exact(lambda a: [f(a).info for f in (linalg.lu_factor_ex, linalg.cholesky_ex, linalg.ldl_factor_ex)], a)
    for function in (linalg.inv, linalg.cholesky, torch.cholesky_inverse):
        with pytest.raises(linalg.LinAlgError, match="Batch element 1"):
            function(a.to(DEVICE))


@pytest.mark.parametrize("solve", [linalg.lu_solve, linalg.ldl_solve])
@pytest.mark.parametrize("pivots", [[1, 2, 4], [0, 2, 3], [1, 2, -3]])
def test_bad_pivots_raise(solve, pivots):
    with pytest.raises(RuntimeError, match="pivots"):
        solve(*to_device((torch.eye(3), torch.tensor(pivots, dtype=torch.int32), torch.ones(3, 1)))).cpu()


def test_cholesky(size, dtype):
    def results(a, b):
        lower, upper = linalg.cholesky(a), linalg.cholesky(a, upper=True)
        return lower, upper, torch.cholesky_solve(b, lower), torch.cholesky_inverse(upper, upper=True)

    a = tame(2, size=size, dtype=dtype)
    check_near(results, a @ a.mH, torch.randn(size, size, dtype=dtype))


@pytest.mark.skipif(at_least("2.14"), reason="torch 2.14 removed it")
@pytest.mark.filterwarnings("ignore:torch.cholesky is deprecated")
def test_deprecated_cholesky():
    a = tame(2, size=5, dtype=F32)
    check_near(lambda a: (torch.cholesky(a), torch.cholesky(a, upper=True)), a @ a.mH)


@pytest.mark.parametrize("shape", [(70, 3), (1, 128), (2, 129), (1, 300)], ids=str)
def test_cholesky_by_one_team_and_by_several(shape):
    a = tame(shape[0], size=shape[1], dtype=F32)
    check_near(lambda a: (linalg.cholesky(a), linalg.cholesky(a, upper=True)), a @ a.mT)


def test_complex_cholesky_in_halves():
    a = tame(size=68, dtype=C64)
    check_near(linalg.cholesky, a @ a.mH)


@pytest.mark.parametrize("hermitian", [False, True])
def test_ldl(size, dtype, hermitian):
    a, b = torch.randn(2, 2, size, size, dtype=dtype)
    a = (a + (a.mH if hermitian else a.mT)) * (1 - 0.9 * torch.eye(size))
    factors, pivots = on_device(linalg.ldl_factor, a, hermitian=hermitian)
    assert (pivots < 0).any() and (pivots > 0).any()
    assert_near((factors, pivots), linalg.ldl_factor(widened(a), hermitian=hermitian), roundings=20 * size)
    check_near(lambda *args: linalg.ldl_solve(*args, hermitian=hermitian), factors, pivots, b, roundings=20 * size)


def test_qr(size, dtype):
    def results(a, c):
        reflectors = torch.geqrf(a)
        products = [torch.ormqr(*reflectors, c, left, adjoint) for left in (True, False) for adjoint in (True, False)]
        return reflectors, linalg.householder_product(*reflectors), products

    check_near(results, tame(2, size=size, dtype=dtype), torch.randn(2, size, size, dtype=dtype))


def test_two_blocks_of_reflectors():
    a, tau = torch.geqrf(torch.randn(132, 132))
    check_near(lambda *args: [torch.ormqr(*args, transpose=t) for t in (True, False)], a, tau, torch.randn(132, 132))


@pytest.mark.parametrize("rows", [4096, 4097])
def test_complex_reflectors_of_long_columns(rows):
    a, tau = torch.geqrf(torch.randn(rows, 3, dtype=C64))
    check_near(lambda *args: [torch.ormqr(*args, transpose=t) for t in (True, False)], a, tau, torch.randn_like(a))


def assert_svd(a, **options):
    u, s, vh = on_device(linalg.svd, a, **options)
    assert_near(s, linalg.svdvals(widened(a)))
    assert_near(u[..., : s.shape[-1]] * s.unsqueeze(-2) @ vh[..., : s.shape[-1], :], a)
    assert_orthonormal(u)
    assert_orthonormal(vh.mH)


def assert_eigh(a, triangle="L"):
    values, vectors = on_device(linalg.eigh, a, UPLO=triangle)
    want = linalg.eigh(widened(a), UPLO=triangle)
    assert_near(values, want.eigenvalues)
    assert_near(vectors * values.unsqueeze(-2) @ vectors.mH, want[1] * want[0].unsqueeze(-2) @ want[1].mH)
    assert_orthonormal(vectors)


def assert_eig(a):
    values, vectors = on_device(linalg.eig, a)
    scale = a.abs().max().clamp_min(1e-37)
    residual = (a / scale).to(vectors.dtype) @ vectors - vectors * (values / scale).unsqueeze(-2)
    assert residual.abs().max() < 100 * torch.finfo(a.dtype).eps
    assert_near(vectors.norm(dim=-2), torch.ones(values.shape))
    if not a.is_complex():
        below, real = values.imag < 0, values.imag == 0
        assert values[below].equal(values.roll(1, -1)[below].conj()) and not vectors.mT[real].imag.any()
    return values


def assert_same_set(got, want, roundings=100):
    nearest = (got.unsqueeze(-2) - want.unsqueeze(-1)).abs().argmin(-1)
    assert_near(got.gather(-1, nearest), want, roundings)


def test_svd_and_eigh(size, dtype):
    a = torch.randn(2, size, size, dtype=dtype)
    assert_svd(a)
    assert_eigh(a, "LU"[size % 2])


@pytest.mark.parametrize("full_matrices", [False, True])
def test_svd_of_oblong_matrices(full_matrices):
    a = torch.randn(2, 7, 4, dtype=C64)
    assert_svd(a, full_matrices=full_matrices)
    assert_svd(a.mH, full_matrices=full_matrices)


def test_complex_eigh_in_rounds():
    assert_eigh(torch.randn(67, 67, dtype=C64))


def test_values_without_vectors():
    check_near(linalg.eigvalsh, torch.randn(70, 70))
    a = torch.randn(12, 12)
    check_near(lambda a: (linalg.svdvals(a), linalg.eigvalsh(a)), a)
    assert_same_set(*on_device(linalg.eigvals, a), linalg.eigvals(a.double()))


def test_eig(size, dtype):
    a = torch.randn(2, size // 2 + 2, size // 2 + 2, dtype=dtype)  # past 32 rows, it takes several launches
    assert_same_set(assert_eig(a), linalg.eigvals(widened(a)))


def test_eig_balances():
    a, scales = torch.randn(12, 12), torch.logspace(0, 10, 12)
    assert_same_set(*on_device(linalg.eigvals, a * scales / scales[:, None]), linalg.eigvals(a.double()))


@pytest.mark.parametrize("which", range(10))
def test_awkward_matrices(which):
    a = awkward_matrices(12)[which]
    assert_svd(a)
    assert_eigh(a)
    assert_eig(a)
    q, r = on_device(linalg.qr, a)
    assert_near(q @ r, a)
    assert_orthonormal(q)


@pytest.mark.parametrize("function", [linalg.svd, linalg.eig])
def test_nan_raises(function):
    with pytest.raises(RuntimeError, match=r"non-finite|NaN"):
        function(torch.full((3, 3), math.nan, device=DEVICE))


@pytest.mark.parametrize("driver", ["gels", "gelsy", "gelsd"])
@pytest.mark.parametrize("shape", [(7, 4), (4, 7)])
def test_lstsq(driver, shape):
    check_near(lambda a, b: linalg.lstsq(a, b, driver=driver), torch.randn(2, *shape), torch.randn(2, shape[0], 5))


def test_lstsq_finds_the_rank():
    a = torch.randn(7, 2).round() @ torch.randn(2, 4).round()
    check_near(lambda a, b: linalg.lstsq(a, b, 1e-5, driver="gelsd"), a, torch.randn(7))


@PINV_NEEDS_FLOAT64
def test_conjugate_views_under_a_dispatch_mode():
    def results(a):
        added = torch.addmm(a.mH, a, a.mH, beta=1j, alpha=1j)
        return added, linalg.pinv(a), linalg.eigvalsh(a), torch.cholesky_inverse(a.tril(-1) + a.abs())

    a = tame(size=5, dtype=C64) + 3 * torch.eye(5)
    with FlopCounterMode(display=False):
        got = results(a.to(DEVICE))
    assert_near(got, results(a))


def test_matrix_exp():
    a = torch.randn(5, 5)
    check_near(lambda a: linalg.matrix_exp(a).unbind(), torch.stack([0 * a, a / 100, a, 10 * (a - a.T)]))
    assert linalg.matrix_exp(torch.full((2, 2), math.inf, device=DEVICE)).isnan().all()


def test_double_precision():
    check_near(torch.geqrf, torch.randn(5, 5, dtype=C128))
    check_near(linalg.eigvalsh, torch.randn(5, 5, dtype=F64))


@PINV_NEEDS_FLOAT64
def test_gradients():
    check_near(with_gradients(lambda a: (linalg.det(a), linalg.pinv(a))), tame(size=5, dtype=F32))
