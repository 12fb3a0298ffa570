"""Making, moving and converting sparse tensors, and what becomes of the ops that we lack."""

import copy
import io

import pytest
import torch

from support import DEVICE, output_of
from support.sparse import COO, CSC, CSR, check_sparse, in_layouts, sparse


def parts(x):
    if x.is_sparse:
        return x._indices(), x._values(), x.is_coalesced(), x._nnz(), x.sparse_dim(), x.dense_dim()
    indices = (x.crow_indices(), x.col_indices()) if x.layout == CSR else (x.ccol_indices(), x.row_indices())
    return *indices, x.values(), x._nnz(), x.sparse_dim(), x.dense_dim()


@in_layouts(COO, CSR, CSC)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bool], ids=str)
@pytest.mark.parametrize("entries", [0, 12])
def test_moves_and_conversions(layout, dtype, entries):
    def convert(x):
        ways = [source.to_sparse(layout=to) for source in (x, x.to_dense()) for to in (COO, CSR, CSC)]
        return [parts(each) for each in (x, x.clone(), x.int(), x.to_dense().to_sparse(1), *ways)], x.to_dense(), x.t()

    check_sparse(convert, sparse(5, 7, layout=layout, dtype=dtype, entries=entries))


def test_batches_blocks_and_narrow_indices():
    batch = (torch.randn(2, 4, 6) * torch.eye(4, 6)).to_sparse_csr()
    narrow = torch.sparse_csr_tensor(batch.crow_indices().int(), batch.col_indices().int(), batch.values(), batch.shape)
    check_sparse(lambda x: (x.to_dense(), x.to_sparse(), parts(x.to_sparse_csc()), x[1], x[1, 2, 2]), narrow)
    check_sparse(lambda x: (x.to_dense(), x.to_sparse()), torch.randn(4, 6).relu().to_sparse_bsr((2, 3)))


def test_gradients_through_conversions():
    def rebuild(dense, values):
        indices = torch.tensor([[0, 2, 2], [1, 0, 0]], device=values.device)
        made = torch.sparse_coo_tensor(indices, values, (3, 4)).coalesce()
        return dense.to_sparse(), dense.to_sparse_csr(), made, made.values() * made.indices()[0]

    check_sparse(rebuild, torch.randn(3, 4).relu().requires_grad_(), torch.randn(3, requires_grad=True))


def test_shapes():
    def reshape(x):
        wider = torch.ops.aten._sparse_broadcast_to(x.unsqueeze(0), (2, *x.shape))
        return torch.cat([x, x], 1), torch.stack([x, x]), x.permute(1, 0, 2), x.narrow_copy(0, 1, 3), wider

    check_sparse(reshape, sparse(5, 7, 2, dense_dim=1))
    check_sparse(lambda x: torch.sparse_coo_tensor(size=(2, 3), device=x.device), torch.ones(1))
    check_sparse(
        lambda x: (x.clone().sparse_resize_((6, 8), 2, 0), x.sparse_resize_and_clear_((2,), 1, 0)), sparse(5, 7)
    )
    check_sparse(lambda x: (x.clone().fill_(2), x.resize_(6, 7)), sparse(5, 7, layout=CSR))


@in_layouts(COO, CSR)
def test_as_a_buffer_that_is_copied_saved_and_printed(layout):
    module, file = torch.nn.Module(), io.BytesIO()
    module.register_buffer("heads", want := sparse(5, 7, layout=layout))
    torch.save(copy.deepcopy(module.to(DEVICE)).heads if layout == COO else module.to(DEVICE).heads, file)
    got = torch.load(io.BytesIO(file.getvalue()))
    assert got.device.type == DEVICE and got.cpu().to_dense().equal(want.to_dense()) and "metalops:0" in str(got)
    check_sparse(lambda x: (torch.zeros_like(x), torch.empty_like(x).resize_as_sparse_(x).copy_(x), x.zero_()), want)


@pytest.mark.parametrize(
    ("starts", "columns"),
    [([1, 1, 2], [0, 1]), ([0, 1, 3], [0, 1]), ([0, 3, 2], [0, 1]), ([0, 1, 2], [0, 2]), ([0, 2, 2], [1, 1])],
)
def test_invariants_are_checked_on_request(starts, columns):
    torch.sparse_csr_tensor([0, 1, 2], [1, 0], [1.0, 2], (2, 2), device=DEVICE, check_invariants=True)
    with pytest.raises(RuntimeError, match="is not satisfied"):
        torch.sparse_csr_tensor(starts, columns, [1.0, 2], (2, 2), device=DEVICE, check_invariants=True)


def test_an_unchecked_bad_index_is_a_late_error():
    with pytest.raises((IndexError, RuntimeError), match="out of"):
        torch.sparse_coo_tensor([[9], [0]], [1.0], (2, 2), device=DEVICE, check_invariants=False).to_dense().cpu()


@in_layouts(COO, CSR)
def test_an_op_that_the_cpu_lacks_too_is_refused_in_a_line(layout):
    with pytest.raises(NotImplementedError, match=r"^aten::flip doesn't take sparse \w+ tensors on metalops; .*first$"):
        sparse(5, 7, layout=layout).to(DEVICE).flip(0)


def test_the_others_fall_back():
    code = """
        x, dense = torch.randn(4, 6).relu().to_sparse(), torch.randn(6, 3)
        ours, out = x.to("metalops"), torch.zeros(0).to_sparse().to("metalops")
        assert torch.hspmm(ours, dense.to("metalops"), out=out) is out
        got, want = (torch.sparse.softmax(ours, 1), out), (torch.sparse.softmax(x, 1), torch.hspmm(x, dense))
        assert all(t.is_metalops for t in got)
        torch.testing.assert_close(got, want, check_device=False)
        print(*torch.metalops.fallback_counts())
    """
    assert output_of(code=code, METALOPS_FALLBACK="allow") == "aten::_sparse_softmax(sparse) aten::hspmm.out(sparse)\n"
