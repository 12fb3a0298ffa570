"""`mode="reduce-overhead"`."""

import copy

import pytest
import torch

from support import DEVICE
from torch_metalops import _C


@pytest.fixture
def replays(monkeypatch):
    seen, replay = [], _C.replay
    monkeypatch.setattr(_C, "replay", lambda graph: (seen.append(None), replay(graph)))
    return seen


@pytest.mark.parametrize("backend", ["metalops", "inductor"])
def test_inference_replays_and_keeps_every_result(backend, replays):
    model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Tanh())
    compiled = torch.compile(copy.deepcopy(model).to(DEVICE), backend=backend, mode="reduce-overhead", dynamic=True)
    inputs = [torch.randn(rows, 8) for rows in (2, 3) * 4]
    with torch.no_grad():
        results = [compiled(x.to(DEVICE)) for x in inputs]
        torch.testing.assert_close([y.cpu() for y in results], [model(x) for x in inputs])
    assert len(replays) == len(inputs) - 2


def test_a_static_cache_is_updated_in_place(replays):
    def step(cache, length, x):
        cache.index_copy_(0, length, x)
        length.add_(1)
        return cache.sum(0)

    def run(function, device):
        cache, length = torch.zeros(6, 4, device=device), torch.zeros(1, dtype=torch.long, device=device)
        sums = [function(cache, length, torch.full((1, 4), float(i), device=device)) for i in range(6)]
        return [each.tolist() for each in (cache, length, *sums)]

    assert run(torch.compile(step, mode="reduce-overhead"), DEVICE) == run(step, "cpu")
    assert len(replays) == 4


def test_random_ops_draw_what_they_draw_eagerly(replays):
    def run(function):
        torch.manual_seed(0)
        return [function(torch.ones(8, device=DEVICE)).tolist() for _ in range(4)]

    def noisy(x):
        return x + torch.rand_like(x)

    assert run(torch.compile(noisy, mode="reduce-overhead")) == run(noisy)
    assert len(replays) == 3


def test_training_is_replayed_without_copying_activations(replays):
    def train(model, run, device):
        optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.1), []
        for step in range(8):
            before = torch.metalops.dispatch_count(), len(replays)
            losses.append(run(torch.linspace(-1, step, 40).view(5, 8).to(device)).square().mean())
            losses[-1].backward()
            counts.append((torch.metalops.dispatch_count() - before[0], len(replays) - before[1]))
            optimizer.step()
            optimizer.zero_grad()
        return [each.detach().cpu() for each in (*losses, *model.parameters())]

    layers = (layer for _ in range(4) for layer in (torch.nn.Linear(8, 8), torch.nn.GELU()))
    ours, counts = copy.deepcopy(model := torch.nn.Sequential(*layers)).to(DEVICE), []
    got = train(ours, torch.compile(ours, mode="reduce-overhead"), DEVICE)
    (plain, _), (replayed, graphs) = counts[0], counts[-1]
    # The input and the gradient go in; the result and eight gradients come out.
    assert graphs == 2 and replayed <= plain + 12
    torch.testing.assert_close(got, train(model, model, "cpu"))


def test_a_forward_pass_leaves_what_an_earlier_one_saved():
    weight = torch.ones(4, device=DEVICE, requires_grad=True)
    loss = torch.compile(lambda x: (weight * x.cumsum(0)).exp().sum(), mode="reduce-overhead")
    inputs = [torch.full((4,), i / 8) for i in range(6)]
    for _ in range(3):
        losses = [loss(x.to(DEVICE)) for x in inputs]
        got = [torch.autograd.grad(each, weight, retain_graph=True)[0].cpu() for each in losses * 2]
        torch.testing.assert_close(got, [x.cumsum(0) * x.cumsum(0).exp() for x in inputs * 2])
        del losses


def test_several_forward_passes_may_share_a_backward_one():
    weight = torch.ones(4, device=DEVICE, requires_grad=True)
    loss = torch.compile(lambda x: (weight * weight * x).sum(), mode="reduce-overhead")
    sum(loss(torch.full((4,), float(i), device=DEVICE)) for i in range(4)).backward()
    assert weight.grad.tolist() == [12] * 4
