"""Adds this device to those that Gloo serves.

csrc/torch/collectives.cpp runs our collectives on the group's CPU back end.
"""

from typing import Any

from ._mechanism import on_import


@on_import("torch.distributed.distributed_c10d")
def add_device(c10d: Any) -> None:
    defaults, devices = c10d.Backend.default_device_backend_map, c10d.Backend.backend_capability["gloo"]
    devices.append("metalops")
    defaults["metalops"] = "gloo"
