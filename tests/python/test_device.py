import pytest
import torch

from support import DEVICE, DRIVER_ADVICE, NO_DRIVER, output_of, run_python


def test_devices():
    assert torch.metalops.is_available() and torch.metalops.device_count() >= 1
    assert torch.metalops.get_device_name(f"{DEVICE}:0") == torch.metalops.get_device_properties(0).name
    with torch.metalops.device(0):
        assert torch.ones(1, device=DEVICE).device == torch.device(DEVICE, torch.metalops.current_device())
    with pytest.raises(ValueError, match="Expected a metalops device"):
        torch.metalops.synchronize("cpu")
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.metalops.set_device(99)


def test_importing_opens_no_device_and_a_fork_says_why_it_cannot_use_one():
    code = """
        import os
        torch.ones(2, requires_grad=True).sum().backward()
        assert torch.metalops.memory_allocated() == 0 and not torch.metalops.is_initialized()
        x = torch.ones(2, device="metalops")
        assert torch.metalops.is_initialized()
        if os.fork() == 0:
            try:
                x.neg()
            except RuntimeError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        x.neg()  # still in flight at exit
    """
    assert "use the 'spawn' start method" in output_of(code=code)


def test_without_a_driver():
    code = """
        assert not torch.metalops.is_available() and torch.metalops.device_count() == 0
        torch.manual_seed(0)
        torch.ones(2, requires_grad=True).sum().backward()
        torch.ones(1).to("metalops")
    """
    last = run_python(code=code, **NO_DRIVER).stderr.splitlines()[-1]
    assert last.startswith("RuntimeError: metalops is not available") and DRIVER_ADVICE in last


def test_an_unknown_setting_lists_the_valid_ones():
    assert (
        "METALOPS_FALLBACK='never' is not valid; use one of: allow, error, warn"
        in run_python(code="", METALOPS_FALLBACK="never").stderr
    )
