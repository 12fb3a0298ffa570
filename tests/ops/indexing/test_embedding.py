import pytest
import torch

from support import DEVICE, check_exact, whole

gradient = torch.ops.aten.embedding_dense_backward


@pytest.mark.parametrize("rows", [1, 32, 33, 64, 65])
@pytest.mark.parametrize(
    ("dtype", "index_dtype"), [(torch.float32, torch.int64), (torch.float16, torch.int32)], ids=str
)
def test_gradient_of_few_rows(rows, dtype, index_dtype):
    indices = torch.randint(rows, (2501,), dtype=index_dtype)
    check_exact(lambda grad, indices: gradient(grad, indices, rows, 0, False), whole(2501, 37, dtype=dtype), indices)


@pytest.mark.parametrize("rows", [64, 65])
@pytest.mark.parametrize("index", [-1, 65, 2**32])
def test_gradient_of_a_row_that_is_not_there(rows, index):
    with pytest.raises(IndexError, match="embedding_dense_backward"):
        gradient(torch.ones(2, 3, device=DEVICE), torch.tensor([0, index], device=DEVICE), rows, -1, False).cpu()
