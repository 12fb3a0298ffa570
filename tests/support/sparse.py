"""Sparse operands, and a comparison with the CPU that covers layouts and gradients."""

import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from . import DEVICE

COO, CSR, CSC = torch.sparse_coo, torch.sparse_csr, torch.sparse_csc


def in_layouts(*layouts):
    return pytest.mark.parametrize("layout", layouts, ids=lambda layout: str(layout)[-3:])


def sparse(*shape, layout=COO, dense_dim=0, dtype=torch.float32, entries=12):
    """As COO, its entries are in no order, and some repeat."""
    dims = len(shape) - dense_dim
    indices = torch.stack([torch.randint(size, (entries,)) for size in shape[:dims]])
    indices[:, -1:] = indices[:, :1]
    tensor = torch.sparse_coo_tensor(indices, (torch.randn(entries, *shape[dims:]) * 3).to(dtype), shape)
    return tensor if layout == COO else tensor.to_sparse(layout=layout)


def _run(function, operands, device):
    operands = tree_map_only(
        torch.Tensor, lambda t: t.detach().to(device, copy=True).requires_grad_(t.requires_grad), operands
    )
    results = tree_leaves(function(*operands))
    if leaves := [t for t in tree_leaves(operands) if torch.is_tensor(t) and t.requires_grad]:
        results += torch.autograd.grad(sum(t.to_dense().sin().sum() for t in results), leaves)
    assert all(t.device.type == device for t in results if torch.is_tensor(t))
    return tree_map_only(torch.Tensor, lambda t: (str(t.layout), t.detach().cpu().to_dense()), results)


def check_sparse(function, *operands):
    got, want = (tree_leaves(_run(function, operands, device)) for device in (DEVICE, "cpu"))
    assert [each for each in got if not torch.is_tensor(each)] == [each for each in want if not torch.is_tensor(each)]
    got, want = ([each for each in results if torch.is_tensor(each)] for results in (got, want))
    torch.testing.assert_close(got, want, rtol=1e-4, atol=1e-4, equal_nan=True)
