"""Trains and compiles on the device, and prints each function of torch that is no longer the one that it was."""

import inspect
import sys

import pytest
import torch
import torch._inductor.compile_fx
import torch.nested._internal.ops
import torch.nn.attention.flex_attention


def functions():
    """Those in torch's modules, in their classes, and in the tables of either."""
    found = {}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] != "torch" or not inspect.ismodule(module):
            continue
        members = {f"{name}.{key}": value for key, value in vars(module).items()}
        for path, value in list(members.items()):
            if isinstance(value, type) and f"{value.__module__}.{value.__name__}" == path:
                members |= {f"{path}.{key}": member for key, member in vars(value).items()}
        for path, value in list(members.items()):
            if type(value) is dict:
                members |= {f"{path}[{key!r}]": entry for key, entry in value.items()}
        kinds = property | staticmethod | classmethod
        found |= {path: value for path, value in members.items() if callable(value) or issubclass(type(value), kinds)}
    return found


def replaced_since(before):
    now = functions()
    return {path for path, function in before.items() if now.get(path) is not function}


def train(device, **options):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Conv2d(2, 3, 2), torch.nn.Tanh(), torch.nn.Flatten()).to(device)
    images = torch.randn(4, 2, 3, 3).contiguous(memory_format=torch.channels_last).to(device)
    rows, optimizer = torch.tensor([2, 0], device=device), torch.optim.SGD(model.parameters(), lr=0.1)

    def loss_of(images):
        return model(images).index_put((rows,), images.mean()).square().mean()

    step, losses = torch.compile(loss_of, **options) if options else loss_of, []
    for _ in range(3):
        optimizer.zero_grad()
        (loss := step(images)).backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


# PyTorch itself wraps some of its functions at the first use of an optimizer, and of Dynamo.
torch.optim.SGD([torch.ones(1)]).step()
torch.compile(lambda x: x + 1, backend="aot_eager")(torch.ones(1))
before = functions()
# And it makes some methods of its enums anew whenever a device is named.
torch.utils.rename_privateuse1_backend("metalops")
by_naming = replaced_since(before)

import torch_metalops  # noqa: E402

if not torch_metalops._settings.PATCHES:
    with pytest.raises(RuntimeError, match=r'Use torch.compile.*backend="metalops"'):
        train("metalops", backend="inductor")
want = train("cpu")
assert want[-1] < want[0]
torch.testing.assert_close([train("metalops"), train("metalops", backend="metalops")], [want, want], rtol=1e-5, atol=0)
print(*sorted(replaced_since(before) - by_naming), sep="\n")
