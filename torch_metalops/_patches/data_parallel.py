"""Has `nn.DataParallel` call a model where it is, as on MPS.

It would move a CPU model to this device, and then fail: it can scatter only on CUDA. So it is told of no GPU.
"""

from typing import Any

from .. import _settings
from ._mechanism import Function, replaces


@replaces("torch.nn.parallel.data_parallel", "_get_available_device_type")
def find_device_type(original: Function) -> Any:
    found = original()
    return None if found == "metalops" or _settings.AS_CUDA else found
