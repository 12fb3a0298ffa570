"""Every op that PyTorch tags as core ATen runs on the device."""

import torch
from torchgen.model import NativeFunction

from torch_metalops._manifest import schemas


def is_on_the_device(function: NativeFunction) -> bool:
    """A composite kernel counts, unless all that it does is to call an out= form."""
    keys = ["PrivateUse1", "CompositeImplicitAutograd", "CompositeExplicitAutograd"]
    if not function.structured_delegate:
        keys.append("CompositeExplicitAutogradNonFunctional")
    return any(torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{function.func.name}", key) for key in keys)


def lacking():
    core = [function for function in schemas._parsed().native_functions if "core" in function.tags]
    assert len(core) > 150
    return {str(function.func.name) for function in core if not is_on_the_device(function)}


def test_core_ops():
    assert not lacking()
