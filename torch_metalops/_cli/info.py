"""What `python -m torch_metalops info` prints."""

import platform

import torch
from tabulate import tabulate

from .. import _C, __version__, _patches, _settings, _slang
from .._api import device as _device

METAL_STATUS = "The Metal back end has not yet run on Apple hardware."


def _describe_device(index: int) -> str:
    device = _device.get_device_properties(index)
    details = dict(device._details)
    kind = details.pop("kind")
    if not details["matrix_float16"]:
        del details["matrix_shape"]
    rows = [
        ("kind", "software driver: it runs on the CPU, slowly" if kind == "software" else f"{kind} GPU"),
        ("driver", details.pop("driver")),
        ("memory", f"{device.total_memory >> 20} MiB"),
        ("largest allocation", f"{int(details.pop('max_allocation')) >> 20} MiB"),
        ("compute units", device.multi_processor_count),
        ("subgroup size", device.warp_size),
        ("shared memory", f"{device.shared_memory_per_block >> 10} KiB"),
        *((name.replace("_", " "), value) for name, value in details.items()),
    ]
    return f"metalops:{index}  {device.name}\n{tabulate(rows, tablefmt='plain')}"


def _describe_patches() -> str:
    rows = [(name, patch.state, patch.summary) for name, patch in _patches.find().items()]
    return tabulate(rows, headers=("patch", "state", "purpose"), tablefmt="plain")


def describe_machine() -> str:
    versions = [
        ("torch-metalops", __version__),
        ("torch", torch.__version__),
        ("Python", platform.python_version()),
        ("system", platform.platform()),
        ("Slang", _slang.library().name),
        ("back end", _settings.BACKEND),
        ("fallback", _settings.FALLBACK),
        ("kernel cache", _settings.CACHE_DIR),
    ]
    try:
        devices = [_describe_device(index) for index in range(max(_device.device_count(), 1))]
    except RuntimeError as error:
        devices = [str(error)]
    setup = tabulate(versions, tablefmt="plain", disable_numparse=True)
    return "\n\n".join([setup, *devices, *(f"Not used: {refusal}." for refusal in _C.refusals())])


def describe() -> str:
    return "\n\n".join([describe_machine(), _describe_patches(), METAL_STATUS])
