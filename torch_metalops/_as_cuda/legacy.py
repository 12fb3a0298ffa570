"""`torch.cuda.FloatTensor` and its kin, which name a dtype and a device together."""

import functools
from typing import Any

import torch


class LegacyType(type):
    dtype: torch.dtype

    def __call__(cls, *args: Any, device: Any = "metalops") -> Any:
        on_host = [each.cpu() if isinstance(each, torch.Tensor) else each for each in args]
        with torch.device("cpu"):
            return getattr(torch, cls.__name__)(*on_host).to(device)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, torch.Tensor) and (instance.device.type, instance.dtype) == ("metalops", cls.dtype)


@functools.cache
def named(name: str) -> LegacyType:
    return LegacyType(name, (), {"dtype": getattr(torch, name).dtype})


def _dtype_of(kind: Any) -> torch.dtype | None:
    """None unless it is one of CUDA's types, or the name of one."""
    if isinstance(kind, str) and kind.startswith("torch.cuda."):
        kind = named(kind.removeprefix("torch.cuda."))
    return kind.dtype if isinstance(kind, LegacyType) else None


def install() -> None:
    true_type, true_set_default = torch.Tensor.type, torch.set_default_tensor_type

    @functools.wraps(true_type)
    def convert(self: torch.Tensor, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
        return self.cuda().to(ours) if (ours := _dtype_of(dtype)) else true_type(self, dtype, *args, **kwargs)

    @functools.wraps(true_set_default)
    def set_default(t: Any, /) -> None:
        if dtype := _dtype_of(t):
            torch.set_default_dtype(dtype)
        else:
            true_set_default(t)
        torch.set_default_device("metalops" if dtype else None)

    setattr(torch.Tensor, "type", convert)  # noqa: B010
    torch.set_default_tensor_type = set_default
