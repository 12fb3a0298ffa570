"""Products of sparse matrices, and their gradients."""

import pytest
import torch

from support import DEVICE, working_bytes
from support.sparse import COO, CSC, CSR, check_sparse, in_layouts, sparse
from torch_metalops._decompositions.sparse import products


@pytest.fixture(autouse=True)
def several_passes(monkeypatch):
    monkeypatch.setattr(products, "_ELEMENTS_AT_ONCE", 20)


def dense(*shape):
    return torch.randn(shape, requires_grad=True)


@in_layouts(COO, CSR, CSC)
@pytest.mark.parametrize("entries", [0, 12])
def test_with_a_dense_matrix(layout, entries):
    def multiply(x, right, left, bias):
        return x @ right, left @ x, torch.addmm(bias, x, right, beta=0.5, alpha=2), torch.sparse.mm(x, right)

    check_sparse(multiply, sparse(4, 5, layout=layout, entries=entries), dense(5, 3), dense(2, 4), dense(4, 3))


@in_layouts(COO, CSR)
def test_gradient_of_the_sparse_matrix(layout):
    check_sparse(torch.sparse.mm, sparse(4, 5).coalesce().to_sparse(layout=layout).requires_grad_(), dense(5, 3))


@in_layouts(COO, CSR)
def test_other_forms(layout):
    def multiply(x, right, bias):
        into = torch.addmm(bias * torch.nan, x, right, beta=0, out=bias.new_empty(0))
        return x @ right[:, 0], into, torch.mm(x, right, out=bias.clone()), bias.addmm_(x, right)

    check_sparse(multiply, sparse(4, 5, layout=layout), torch.randn(5, 3), torch.randn(4, 3))


def test_batches_and_integers():
    check_sparse(torch.bmm, sparse(3, 4, 5), torch.randn(3, 5, 2))
    check_sparse(torch.mm, sparse(4, 5, dtype=torch.int64), torch.randint(2**40, (5, 2)))


def test_of_two_sparse_matrices():
    check_sparse(torch.sparse.mm, sparse(4, 5).requires_grad_(), sparse(5, 3).requires_grad_())
    x, y = sparse(4, 5, layout=CSR), sparse(5, 3, layout=CSR)
    got = x.to(DEVICE) @ y.to(DEVICE)
    assert got.layout == CSR
    torch.testing.assert_close(got.cpu().to_dense(), x.to_dense() @ y.to_dense())


def test_half_types_add_in_float32():
    ones = torch.ones(1, 600, dtype=torch.bfloat16, device=DEVICE)
    assert (ones.to_sparse_csr() @ ones.T).item() == 600


def test_sampled():
    x = sparse(4, 5, layout=CSR)
    check_sparse(lambda *given: torch.sparse.sampled_addmm(*given, beta=2, alpha=3), x, dense(4, 3), dense(3, 5))
    check_sparse(torch.sparse.sampled_addmm, x, torch.randn(2, 4, 3), torch.randn(2, 3, 5))
    check_sparse(
        lambda x, *rest: torch.sparse.sampled_addmm(x, *rest, out=x.clone()), x, torch.randn(4, 3), torch.randn(3, 5)
    )


@pytest.mark.parametrize("reduce", ["sum", "mean", "amax", "amin"])
def test_reductions(reduce):
    check_sparse(lambda x, y: torch.sparse.mm(x, y, reduce), sparse(9, 5, layout=CSR).requires_grad_(), dense(5, 3))


def test_a_large_matrix_is_never_dense():
    assert working_bytes(torch.mm, sparse(50_000, 50_000, layout=CSR), torch.ones(50_000, 1)) < 2**21


@in_layouts(COO, CSR)
@pytest.mark.parametrize(
    "other",
    [lambda: torch.ones(4, 2, device=DEVICE), lambda: torch.ones(5, 2), lambda: torch.ones(5, 2, device=DEVICE).half()],
)
def test_operands_must_fit(layout, other):
    with pytest.raises(RuntimeError, match=r"cannot be multiplied|same device|one dtype"):
        torch.mm(sparse(4, 5, layout=layout).to(DEVICE), other())
