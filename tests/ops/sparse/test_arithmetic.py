"""Element-wise ops, masks and sums of sparse tensors, and sparse gradients."""

import pytest
import torch

from support import DEVICE, working_bytes
from support.sparse import COO, CSR, check_sparse, in_layouts, sparse

UNARY = """abs asin asinh atan atanh ceil deg2rad erf erfinv expm1 floor frac isinf isnan isneginf isposinf log1p neg
rad2deg relu round sgn sign signbit sin sinh sqrt tan tanh trunc"""


@in_layouts(COO, CSR)
def test_unary(layout):
    x = sparse(5, 7, layout=layout) * 0.1
    check_sparse(lambda x: [getattr(torch, name)(x) for name in UNARY.split()], x)
    check_sparse(
        lambda x: (torch.ops.aten.threshold_backward(x, x, 0), x.clone().abs_()), x.coalesce() if x.is_sparse else x
    )
    check_sparse(torch.conj_physical, sparse(5, 7, layout=layout, dtype=torch.complex64))


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64, torch.bool, torch.complex64], ids=str)
def test_coalesce(dtype):
    check_sparse(lambda x: (x.coalesce().indices(), x.coalesce().values()), sparse(3, 4, 2, dense_dim=1, dtype=dtype))


@in_layouts(COO, CSR)
@pytest.mark.parametrize("entries", [0, 12])
def test_binary(layout, entries):
    def combine(x, y, dense):
        sums = x + y, x.add(y, alpha=-2), dense + x, dense.clone().add_(y, alpha=3), x.clone().add_(y)
        products = (
            x * y,
            x * dense,
            dense * y,
            y * 2,
            y * dense[0, 0],
            torch.ops.aten.mul.Scalar(y, 3),
            y.clone().mul_(x),
        )
        return sums, products, dense.sparse_mask(y)

    check_sparse(combine, sparse(4, 5, layout=layout, entries=entries), sparse(4, 5, layout=layout), torch.randn(4, 5))


def test_those_of_coo_alone():
    def combine(x, y, dense):
        scaled = x / 2, x.div(2, rounding_mode="floor"), x**2, x.coalesce().nan_to_num(), x * dense[0]
        norms = (
            x.norm(),
            torch.native_norm(x),
            torch.ops.aten.norm(x, 2, [], False),
        )
        masks = x.sparse_mask(y), x._sparse_mask_projection(y), x._sparse_mask_projection(y, accumulate_matches=True)
        return x - y, dense - x, x + y.int(), scaled, norms, masks, x.bool().any()

    check_sparse(combine, sparse(4, 3, 2, dense_dim=1), sparse(4, 3, 2, dense_dim=1), torch.randn(4, 3, 2))


def test_a_sparse_dimension_broadcasts():
    """The CPU leaves all but the first row empty."""
    x, dense = sparse(1, 3), torch.randn(4, 3)
    torch.testing.assert_close((x.to(DEVICE) * dense.to(DEVICE)).cpu().to_dense(), x.to_dense() * dense)


def test_gradients_of_binary_ops():
    x, y = (sparse(4, 5).coalesce().requires_grad_() for _ in range(2))
    check_sparse(
        lambda x, y, d: (x * y, x + y, d + x, x * d, d.sparse_mask(y.detach())),
        x,
        y,
        torch.randn(4, 5).requires_grad_(),
    )


@pytest.mark.parametrize("dims", [(0,), (1, 2), (2,), (0, 1), (0, 1, 2), (-1, 0)], ids=str)
def test_sums(dims):
    x = sparse(4, 3, 2, dense_dim=1)
    check_sparse(lambda x: (x.sum(), x.sum(dims), x.sum(dims, keepdim=True)), x)
    check_sparse(lambda x: torch.sparse.sum(x, dims), x.requires_grad_())


@pytest.mark.parametrize("dtype", [torch.float32, torch.int32], ids=str)
def test_sums_of_csr(dtype):
    x = sparse(4, 5, layout=CSR, dtype=dtype)
    check_sparse(lambda x: [x.sum(), *(x.sum(dims, keepdim=True) for dims in (0, -1, (0, 1)))], x)


@pytest.mark.parametrize("dim", [0, 1, -1])
def test_index_select(dim):
    check_sparse(lambda x, index: x.index_select(dim, index), sparse(4, 3, 3, dense_dim=1), torch.tensor([2, 0, 2, 1]))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x + x.to_dense(),
        lambda x: x + x.t(),
        lambda x: x * x.t(),
        lambda x: x.to_dense().int().add_(x),
        lambda x: x.index_select(0, x._indices()[0] + 9),
        lambda x: x.to_dense().t().sparse_mask(x),
    ],
)
def test_errors_are_the_cpus(call):
    with pytest.raises((RuntimeError, IndexError)) as cpus:
        call(sparse(4, 5))
    with pytest.raises(cpus.type) as ours:
        call(sparse(4, 5).to(DEVICE))
    assert ours.type is cpus.type


@pytest.mark.parametrize("kind", [torch.optim.SparseAdam, torch.optim.SGD, torch.optim.Adagrad])
def test_sparse_gradients_train(kind):
    def train(table, rows):
        table = table.clone().requires_grad_()
        optimizer = kind([table], 0.1, **({"momentum": 0.9} if kind is torch.optim.SGD else {}))
        for batch in rows:
            optimizer.zero_grad()
            torch.nn.functional.embedding(batch, table, padding_idx=1, sparse=True).square().sum().backward()
            torch.nn.functional.embedding_bag(batch, table, sparse=True).sum().backward()
            optimizer.step()
        return table.detach(), table.grad

    check_sparse(train, torch.randn(9, 4), torch.randint(9, (3, 2, 4)))


def test_a_step_costs_only_its_entries():
    assert working_bytes(torch.Tensor.add_, torch.zeros(4096, 64), sparse(4096, 64, dense_dim=1)) < 2**15
