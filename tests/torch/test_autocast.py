import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, assert_same, whole


def ops_of(key):
    return {
        op for op in torch._C._dispatch_get_all_op_names() if torch._C._dispatch_has_kernel_for_dispatch_key(op, key)
    }


def test_the_ops_are_cudas():
    assert {op for op in ops_of("AutocastPrivateUse1") if op.startswith("aten::")} == {
        op for op in ops_of("AutocastCUDA") if op.startswith("aten::") and "cudnn" not in op
    }


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_policies(dtype):
    x = torch.rand(4, 4).to(DEVICE)
    low, wide, cpu = x.to(dtype), x.double(), x.cpu()
    with torch.autocast(DEVICE, dtype):
        assert (x @ x).dtype == F.linear(low, x).dtype == torch.einsum("ij,jk", x, low).dtype == dtype
        assert (
            low.exp().dtype
            == low.sum().dtype
            == low.softmax(0).dtype
            == torch.ops.aten.norm.Scalar(low).dtype
            == torch.float32
        )
        assert low.sum(dtype=dtype).dtype == low.relu().dtype == low.atan2(low).dtype == dtype
        assert low.addcmul(low, x).dtype == (cpu @ cpu).dtype == torch.float32
        assert wide.exp().dtype == wide.sum().dtype == torch.float64
        assert x.long().sum().dtype == torch.int64
        with pytest.raises(RuntimeError, match="unsafe to autocast"):
            F.binary_cross_entropy(x, x)
    assert low.exp().dtype == dtype


def test_gradients_keep_the_dtype_of_their_weights():
    def gradient(device):
        torch.manual_seed(0)
        x, weight = whole(5, 8).to(device), whole(3, 8).to(device).requires_grad_()
        with torch.autocast(device, torch.bfloat16):
            loss = (F.linear(x, weight) + F.linear(x, weight)).sum()
        return torch.autograd.grad(loss, weight)

    assert_same(gradient(DEVICE), gradient("cpu"), rtol=0, atol=0)
