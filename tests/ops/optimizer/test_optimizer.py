import math

import pytest
import torch
from torch import optim

from support import DEVICE, assert_same

SHAPES = [(), (3,), (5, 37), (1025,)]


def parameters(device, dtype=torch.float32, shapes=SHAPES):
    generator = torch.Generator().manual_seed(1)
    return [torch.randn(shape, generator=generator).to(device, dtype).requires_grad_() for shape in shapes]


def train(device, kind, options, dtype=torch.float32, scaler=None):
    weights = parameters(device, dtype)
    weights.append(parameters(device, dtype, [(4, 6)])[0].detach().t().requires_grad_())
    optimizer = kind(weights, **{"lr": 0.05} | options)
    for step in range(4):
        for weight in weights:
            gradient = torch.randn(weight.shape, generator=torch.Generator().manual_seed(step))
            weight.grad = torch.empty_like(weight).copy_(gradient * (math.inf if scaler and step == 1 else 1))
        if scaler:
            scaler.scale(torch.ones((), device=device))
            scaler.step(optimizer)
            scaler.update()
        else:
            optimizer.step()
    return weights


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (optim.SGD, {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1}),
        (optim.Adam, {"amsgrad": True, "maximize": True}),
        (optim.AdamW, {}),
        (optim.RMSprop, {"centered": True, "momentum": 0.5}),
        *((kind, {}) for kind in (optim.Adagrad, optim.Adadelta, optim.Adamax, optim.NAdam, optim.RAdam, optim.Rprop)),
    ],
)
def test_default_steps(kind, options):
    assert_same(train(DEVICE, kind, options), train("cpu", kind, options))


FUSED = [
    (optim.SGD, {"weight_decay": 0.1, "maximize": True}),
    (optim.SGD, {"momentum": 0.9, "dampening": 0.2}),
    (optim.SGD, {"momentum": 0.9, "nesterov": True}),
    (optim.Adam, {"weight_decay": 0.1, "betas": (0.0, 0.9)}),
    (optim.Adam, {"amsgrad": True, "maximize": True, "betas": (0.9, 0.5)}),
    (optim.Adagrad, {"lr_decay": 0.2, "weight_decay": 0.1, "maximize": True}),
    (optim.AdamW, {"weight_decay": 0.1}),
]


@pytest.mark.parametrize(("kind", "options"), FUSED)
def test_fused_steps(kind, options):
    want = train("cpu", kind, options)
    for rate in (0.05, torch.tensor(0.05), torch.tensor(0.05, device=DEVICE)):
        assert_same(train(DEVICE, kind, options | {"fused": True, "lr": rate}), want)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64], ids=str)
def test_fused_dtypes(dtype):
    assert_same(*(train(device, optim.AdamW, {"fused": True}, dtype) for device in (DEVICE, "cpu")))


def test_fused_step_with_gradients_that_lie_differently():
    def step(device, **options):
        weight = parameters(device, shapes=[(6, 8)])[0].detach()[:, ::2].requires_grad_()
        weight.grad = torch.arange(24.0).to(device).view(4, 6).t() - 9.5
        optim.Adam([weight], lr=0.1, **options).step()
        return weight

    assert_same(step(DEVICE, fused=True), step("cpu"))


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(("kind", "options"), [FUSED[1], FUSED[-1]])
def test_scaler_skips_overflows_and_adapts(kind, options, fused):
    ours, theirs = (
        torch.amp.GradScaler(device, init_scale=8.0, growth_factor=3.0, growth_interval=2) for device in (DEVICE, "cpu")
    )
    assert_same(
        train(DEVICE, kind, options | {"fused": fused}, scaler=ours), train("cpu", kind, options, scaler=theirs)
    )
    assert ours.get_scale() == theirs.get_scale() == 12


def test_unscale_looks_only_inside_its_tensors():
    base = torch.tensor([1, 2, 3, math.nan, 5, math.inf], device=DEVICE)
    found, half = torch.zeros(1, device=DEVICE), torch.ones(9, dtype=torch.float16, device=DEVICE)
    torch._amp_foreach_non_finite_check_and_unscale_([base[:3], half[::2]], found, torch.tensor(0.5, device=DEVICE))
    assert_same((base, found), (torch.tensor([0.5, 1, 1.5, math.nan, 5, math.inf]), torch.zeros(1)))
    assert half.tolist() == [0.5, 1] * 4 + [0.5]


@pytest.mark.parametrize(("options", "most"), [({}, 14), ({"fused": True}, 3)])
def test_a_step_takes_few_launches(options, most):
    weights = parameters(DEVICE, shapes=[(7,)] * 100)
    optimizer = optim.AdamW(weights, **options)
    for weight in weights:
        weight.grad = torch.ones_like(weight)
    optimizer.step()
    before = torch.metalops.dispatch_count()
    optimizer.step()
    assert torch.metalops.dispatch_count() - before <= most


def test_clipping():
    def clip(device):
        weights = parameters(device, shapes=SHAPES * 25)
        for weight in weights:
            weight.grad = weight.detach() * 2
        before = torch.metalops.dispatch_count()
        norm = torch.nn.utils.clip_grad_norm_(weights, 1.0)
        torch.nn.utils.clip_grad_value_(weights, 0.005)
        # Stacking the norms takes a launch for each.
        assert torch.metalops.dispatch_count() - before <= len(weights) + 12
        return norm, [weight.grad for weight in weights]

    assert_same(clip(DEVICE), clip("cpu"))
