"""Prints what each way into a backward pass on MPS ends in. Without MPS, its argument is mps_guard.cpp's library."""

import ctypes
import json
import sys

import torch
from torch.utils._pytree import tree_map_only
from torch.utils.checkpoint import checkpoint


class SaysMps(torch.Tensor):
    """Keeps its values on the CPU."""

    def __new__(cls, values):
        self = torch.Tensor._make_wrapper_subclass(cls, values.shape, dtype=values.dtype, device="mps:0")
        self.values_ = values
        return self

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        args, kwargs = tree_map_only(cls, lambda tensor: tensor.values_, (args, kwargs or {}))
        return tree_map_only(torch.Tensor, cls, op(*args, **kwargs))


class Moved(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return moved(x)

    @staticmethod
    def backward(context, gradient):
        return moved(gradient)


def moved(x):
    """From the CPU to MPS, or back."""
    if torch.backends.mps.is_available():
        return x.to("cpu" if x.is_mps else "mps")
    return x.values_.clone() if x.is_mps else SaysMps(x.detach())


def outcome(backward, x):
    try:
        backward(x.requires_grad_())
    except RuntimeError as error:
        return f"{error.__context__ or ''}{error}"
    return "works"


def through_mps(x):
    return Moved.apply(Moved.apply(x) * 2)


ON_MPS = {
    "Tensor.backward": lambda x: (x * x).sum().backward(),
    "autograd.backward": lambda x: torch.autograd.backward([(x * x).sum()]),
    "autograd.grad": lambda x: torch.autograd.grad((x * x).sum(), x),
    "a CPU loss": lambda x: Moved.apply(x * x).sum().backward(),
}
ON_THE_CPU = {
    "a CPU loss and leaf": lambda x: through_mps(x).sum().backward(),
    "a nested pass": lambda x: checkpoint(through_mps, x, use_reentrant=True).sum().backward(),
    "our loss": lambda x: through_mps(x).to("metalops").sum().backward(),
}

if sys.argv[1:]:
    ctypes.CDLL(sys.argv[1])
    torch.backends.mps.is_built = lambda: True

import torch_metalops  # noqa: E402, F401

outcomes = {name: outcome(backward, moved(torch.ones(2))) for name, backward in ON_MPS.items()}
outcomes |= {name: outcome(backward, torch.ones(2)) for name, backward in ON_THE_CPU.items()}
assert "only for scalar outputs" in outcome(lambda x: (x * x).backward(), torch.ones(2))
assert "modified by an inplace" in outcome(lambda x: x.exp().add_(1).sum().backward(), torch.ones(2))
for device in ("cpu", "metalops"):
    x = torch.ones(2, device=device, requires_grad=True)
    torch.compile(lambda x: (x * x).sum().backward(), backend="eager")(x)
    assert x.grad.tolist() == [2, 2]
print(json.dumps(outcomes))
