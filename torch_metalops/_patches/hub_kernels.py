"""Lets Hugging Face's `kernels` look for this device's kernels, and find none.

It refuses a device that is not in its own list, where it would otherwise keep a layer's own code.
"""

from ._mechanism import Function, replaces


@replaces("kernels._internals.layer.kernelize", "_validate_device_type")
def validate(original: Function, device_type: str) -> None:
    if device_type != "metalops":
        original(device_type)
