"""Random chains of ops, compiled, against the CPU."""

import random

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, assert_same, widened

# Each takes and gives a matrix. None has a jump, at which a rounding error could grow.
STEPS = [
    lambda x: x * 0.5 + 1,
    lambda x: x.tanh(),
    lambda x: x.sigmoid() - x,
    lambda x: F.gelu(x),
    lambda x: F.silu(x).clamp(-1, 2),
    lambda x: torch.where(x > 0, x, x.expm1()),
    lambda x: (x.abs() + 1).log(),
    lambda x: x.t(),
    lambda x: x.flip(1),
    lambda x: x[:, 1:] if x.shape[1] > 2 else x,
    lambda x: x[::2],
    lambda x: x.reshape(x.shape[1], x.shape[0]),
    lambda x: x.repeat(2, 1),
    lambda x: x.roll(3, 1),
    lambda x: x.tril(1),
    lambda x: x + x[:1],
    lambda x: torch.maximum(x, x[:, :1]),
    lambda x: torch.cat([x, x.cos()], 1),
    lambda x: torch.cat([x.sin(), x], 0),
    lambda x: F.pad(x, (1, 3, 2, 0), value=0.5),
    lambda x: F.pad(x, (2, 2), mode="replicate"),
    lambda x: x - x.mean(0),
    lambda x: x - x.amax(1, keepdim=True),
    lambda x: x / (1 + x.var()),
    lambda x: x.softmax(0),
    lambda x: x.log_softmax(1),
    lambda x: x[torch.arange(x.shape[0], device=x.device) * 5 % x.shape[0]],
]


@pytest.mark.parametrize("seed", range(8))
def test_a_random_chain(seed):
    chooser = random.Random(seed)
    steps = chooser.choices(STEPS, k=6)
    x = torch.randn(chooser.choice([3, 16, 37]), chooser.choice([4, 24, 131]))

    def chain(x):
        for step in steps:
            x = step(x)
        return x

    got = torch.compile(chain, fullgraph=True, dynamic=seed % 4 == 3)(x.to(DEVICE))
    assert_same(got, chain(x), lambda: chain(widened(x)))
