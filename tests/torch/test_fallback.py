import pytest
import torch

from support import DEVICE, output_of

PROGRAM = """
    import warnings
    x, z = torch.tensor([0.5, 2.0]), torch.tensor([3], dtype=torch.uint16)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(3):
            ours = torch._add_relu(x.to("metalops"), -x.flip(0).to("metalops"))
        product = z.to("metalops") * 2
    assert ours.device.type == "metalops" and ours.cpu().equal(torch.tensor([0, 1.5]))
    assert product.cpu().equal(z * 2)
    print(torch.metalops.fallback_counts(), [str(w.message).split()[0] for w in caught])
"""
COUNTS = {"aten::_add_relu.Tensor": 3, "aten::mul.Tensor": 1}


@pytest.mark.parametrize(("mode", "warned"), [("", ["aten::_add_relu.Tensor", "aten::mul.Tensor"]), ("Allow", [])])
def test_fallbacks_are_right_and_counted(mode, warned):
    assert output_of(code=PROGRAM, METALOPS_FALLBACK=mode) == f"{COUNTS} {warned}\n"


def test_a_fallback_resizes_its_output():
    code = """
        x, out = torch.tensor([-1.0, 2.0], device="metalops"), torch.empty(0, device="metalops")
        torch._add_relu(x, x, out=out)
        print(out.tolist())
    """
    assert output_of(code=code, METALOPS_FALLBACK="allow") == "[0.0, 4.0]\n"


def test_error_mode_names_the_op():
    with pytest.raises(NotImplementedError, match="aten::_add_relu"):
        torch._add_relu(*torch.ones(2, 1, device=DEVICE))
    assert torch.metalops.fallback_counts() == {}
