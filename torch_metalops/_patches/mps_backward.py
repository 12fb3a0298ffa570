"""Explains why a backward pass through MPS's tensors fails, in place of PyTorch's internal assertion.

The engine finds streams only on the accelerator, which is this device. The failure is caught, not foreseen: MPS's nodes
may be anywhere in the graph, and searching it would slow every other pass.
"""

import re
from typing import Any

from ._events import HAS_MPS
from ._mechanism import Function, replaces

_NO_STREAM = re.compile(r"opt_\w+_stream.* INTERNAL ASSERT FAILED")


# PyTorch sometimes restores the first of these names from the second.
@replaces("torch.autograd", "_engine_run_backward", "graph._engine_run_backward", when=HAS_MPS)
def run_backward(original: Function, *args: Any, **kwargs: Any) -> Any:
    try:
        return original(*args, **kwargs)
    except RuntimeError as error:
        if not _NO_STREAM.match(str(error)):
            raise
    raise RuntimeError(
        "A backward pass cannot go through tensors on 'mps' in a process that has imported torch_metalops: PyTorch's "
        "autograd serves one kind of GPU. Use 'metalops' in place of 'mps', or train on 'mps' in a process of its own."
    )
