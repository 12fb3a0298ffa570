"""Jagged nested tensors."""

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check, check_exact


def jagged(values):
    return torch.nested.nested_tensor_from_jagged(
        values, torch.tensor([0, 3, 3, 8], device=values.device), None, 1, 0, 5
    )


def test_layers_reductions_and_gradients():
    def run(values, weight):
        y = F.layer_norm(F.linear(jagged(values), weight).relu(), (6,))
        results = y.values(), y.to_padded_tensor(7.0), y.softmax(1).values(), y.to_padded_tensor(0.0, (3, 9, 6))
        return results, y.sum(1), torch.autograd.grad(sum(each.sin().sum() for each in results), (values, weight))

    check(run, torch.randn(8, 4, requires_grad=True), torch.randn(6, 4, requires_grad=True), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.int32, torch.bool, torch.float16], ids=str)
def test_padding_of_other_dtypes(dtype):
    check_exact(lambda x: (jagged(x).to_padded_tensor(1), jagged(x).amax(1)[::2]), torch.randn(8, 2).mul(3).to(dtype))


def test_moves():
    parts = [torch.randn(3, 2), torch.randn(5, 2)]
    ours = torch.nested.nested_tensor(parts, layout=torch.jagged).to(DEVICE)
    torch.testing.assert_close((ours * 2).cpu().unbind(), [part * 2 for part in parts])


def test_the_strided_layout_is_refused_in_a_line():
    with pytest.raises(NotImplementedError, match=r"^\S+ doesn't take strided nested .* layout=torch.jagged$"):
        torch.nested.nested_tensor([torch.ones(2), torch.ones(3)], device=DEVICE).sin()
