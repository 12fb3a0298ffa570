import pytest
import torch

from support import DEVICE, check_exact, whole
from torch_metalops import _C


@pytest.mark.parametrize("count", [1, 4, 5, 252, 253])
@pytest.mark.parametrize("dim", [0, 1, 2])
def test_each_size_of_table(count, dim):
    check_exact(lambda x: torch.stack(x.unbind(), dim), torch.randn(count, 3, 4))


@pytest.mark.parametrize("dtype", [torch.int8, torch.float16, torch.float32, torch.complex64], ids=str)
def test_pieces_of_any_width_and_alignment(dtype):
    check_exact(
        lambda x: torch.cat([x[..., 1:4], x[..., :0], x[:1, :1].expand_as(x), x[..., 8:], x[..., :1]], -1),
        whole(2, 3, 16, dtype=dtype, limit=99),
    )


@pytest.mark.parametrize("dim", range(4))
def test_layouts(dim):
    def joined(x):
        last = x.contiguous(memory_format=torch.channels_last)
        into = x.new_zeros(8, 8, 8, 9)[..., 1:][tuple(slice(8 if d == dim else 4) for d in range(4))]
        lists = [last, -last], [x, last], [x, x.transpose(0, 1)], [x, x.half()]
        return [torch.cat(tensors, dim) for tensors in lists], torch.cat([x, -x], dim, out=into)

    check_exact(joined, torch.randn(4, 4, 4, 4))


@pytest.mark.parametrize(("length", "kernel"), [(2**22, "tensor/cat"), (2**22 + 4, "map")])
def test_large_tensors_are_copied_one_by_one(length, kernel):
    x = torch.randn(2, length)
    rows = x.to(DEVICE).unbind()
    _C.testing.watch_kernels()
    joined = torch.stack(rows)
    assert _C.testing.last_kernel().startswith(kernel)
    assert joined.cpu().equal(x)
