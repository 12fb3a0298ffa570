"""These need no CUDA: test_accelerator_role.py runs the real thing where there is one."""

import sys

import pytest

from support import output_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's dynamic loader")


def test_works():
    code = """
        patches = torch_metalops._patches.find()
        assert patches["cuda_backward"].state == "waiting for CUDA to start"
        patches["accelerator_role"]._apply(torch)
        patches["cuda_backward"]._apply(torch.autograd)
        torch.ones(1, device="metalops")

        class SaysCuda(torch.Tensor):
            __torch_function__ = torch._C._disabled_torch_function_impl
            is_cuda = True

        def is_ours():
            return getattr(torch.accelerator.current_accelerator(), "type", None) == "metalops"

        seen = []
        for kind in SaysCuda, torch.Tensor:
            x = torch.ones((), requires_grad=True)
            x.register_hook(lambda _: seen.append(is_ours()))
            (x * 2).as_subclass(kind).backward()
            seen.append(is_ours())
        assert seen == [False, True, True, True], seen
    """
    output_of(code=code)


def test_is_needed():
    """The engine fails on a GPU that is not the accelerator. Here that is ours, and a CUDA build then tries CUDA."""
    code = """
        import pytest
        x = torch.ones(2, device="metalops", requires_grad=True)
        loss = (x * x).sum()
        torch_metalops._C.share_accelerator()
        torch_metalops._C.lend_accelerator(True)
        with pytest.raises(RuntimeError, match="INTERNAL ASSERT|Cannot access accelerator|CUDA error"):
            loss.backward()
    """
    output_of(code=code, METALOPS_PATCHES="off")
