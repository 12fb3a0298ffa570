import sys

import pytest

from support import NO_DRIVER, output_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's dynamic loader")

PRELUDE = """
        def accelerator():
            return getattr(torch.accelerator.current_accelerator(), "type", None)
        def trains(device):
            x = torch.ones(2, device=device, requires_grad=True)
            (x * x).sum().backward()
            return x.grad.tolist() == [2, 2]
"""


def test_works():
    """Without CUDA, its start is played by hand, and there is then no other accelerator."""
    code = """
        assert accelerator() == "metalops"
        other = "cuda" if torch.cuda.is_available() else "cpu"
        if other == "cuda":
            torch.cuda.init()
        else:
            torch_metalops._patches.find()["accelerator_role"]._apply(torch)
        assert trains(other) and accelerator() != "metalops"
        if other == "cuda":
            assert torch.ones(2).pin_memory().cuda(non_blocking=True).sum() == 2 and not torch.metalops._initialized
        assert trains("metalops") and accelerator() == "metalops"
        assert trains(other) and trains("metalops")
    """
    output_of(code=PRELUDE + code)


def test_is_needed():
    """Without CUDA, only the cause shows: we are the accelerator unused, and unusable."""
    code = """
        import pytest
        assert accelerator() == "metalops" and not torch.metalops.is_available()
        if torch.cuda.is_available():
            with pytest.raises(RuntimeError):
                trains("cuda")
    """
    output_of(code=PRELUDE + code, METALOPS_PATCHES="off", **NO_DRIVER)
