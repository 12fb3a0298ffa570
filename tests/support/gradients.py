"""Functions that also return their gradients, for `check`."""

import torch
from torch.func import functional_call
from torch.utils._pytree import tree_leaves

from support import check
from torch_metalops._cli.selftest.closeness import is_inexact


def weights_like(tensor):
    """Multiples of 1/4, which every floating dtype holds exactly."""
    return ((torch.arange(tensor.numel()) * 7 % 11 - 5) / 4).view(tensor.shape).to(tensor)


def with_gradients(function, order=1):
    """The results of `function`, then the gradients of its real and complex arguments, up to the given order."""

    def call(*args):
        leaves = [t.requires_grad_() for t in args if is_inexact(t)]
        found = [tree_leaves(function(*args))]
        for remaining in reversed(range(order)):
            results = [t * t if remaining else t for t in found[-1] if t.requires_grad]
            found.append(
                torch.autograd.grad(results, leaves, list(map(weights_like, results)), create_graph=remaining > 0)
            )
        return found

    return call


def check_module(module, *inputs, call=lambda run, *inputs: run(*inputs), order=1):
    """Checks a module's results, and the gradients of its inputs and its parameters."""
    names = [name for name, _ in module.named_parameters()]

    def function(*tensors):
        parameters = dict(zip(names, tensors[len(inputs) :], strict=True))
        return call(lambda *args: functional_call(module, parameters, args), *tensors[: len(inputs)])

    check(with_gradients(function, order), *inputs, *module.parameters())
