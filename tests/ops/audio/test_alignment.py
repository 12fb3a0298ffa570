"""The transducer's loss and forced alignment, against their definitions."""

import itertools
import math

import pytest
import torch

from support import assert_same, to_device
from support.libraries import library_op

rnnt_loss, forced_align = (library_op(f"torchaudio::{name}") for name in ("rnnt_loss_forward", "forced_align"))


def integers(*values):
    return torch.tensor(values, dtype=torch.int32)


def transducer_loss(scores, targets, blank):
    reached = torch.cat([scores.new_zeros(1), scores[:-1, 0, blank].cumsum(0)])
    for label, target in enumerate(targets):
        waits = torch.cat([scores.new_zeros(1), scores[:-1, label + 1, blank].cumsum(0)])
        reached = (reached + scores[:, label, target] - waits).logcumsumexp(0) + waits
    return -reached[-1] - scores[-1, -1, blank]


@pytest.mark.parametrize(("normalize", "clamp"), [(True, -1.0), (False, -1.0), (True, 0.1)])
def test_transducer(normalize, clamp):
    logits, targets = torch.randn(3, 6, 4, 5, requires_grad=True), integers([1, 1, 3], [0, 99, -7], [2, 2, 2])
    times, lengths = [6, 4, 1], [3, 1, 0]
    scores = logits.log_softmax(3) if normalize else logits
    each = zip(scores, targets, times, lengths, strict=True)
    want = torch.stack([transducer_loss(score[:t, : u + 1], row[:u], 4) for score, row, t, u in each])
    (grad,) = torch.autograd.grad(want.sum(), logits)
    padded = logits.detach().clone()
    padded[1, 4:] = padded[1, :, 2:] = math.nan
    got = rnnt_loss(*to_device((padded, targets, integers(*times), integers(*lengths))), 4, clamp, normalize)
    assert_same(got, (want.detach(), grad.clamp(-clamp, clamp) if clamp > 0 else grad), rtol=1e-4, atol=1e-5)


def test_a_lattice_larger_than_a_group_and_a_launch():
    logits, targets = torch.randn(1, 400, 301, 2), torch.ones(1, 300, dtype=torch.int32)
    loss, _ = rnnt_loss(*to_device((logits, targets, integers(400), integers(300))), 0, -1.0, True)
    want = transducer_loss(logits[0].double().log_softmax(2), targets[0], 0)
    assert loss.item() == pytest.approx(want.item(), rel=1e-5)


def aligned(scores, targets):
    given = scores[None], integers(*targets)[None], integers(len(scores)), integers(len(targets))
    return forced_align(*to_device(given), 0)[0][0].tolist()


def collapsed(path):
    return [label for label, _ in itertools.groupby(path) if label]


@pytest.mark.parametrize("targets", [[], [2], [1, 1, 2], [1, 2, 2, 2]], ids=str)
def test_the_best_of_all_paths(targets):
    scores = torch.randn(6, 3)
    paths = [list(path) for path in itertools.product(range(3), repeat=6) if collapsed(path) == targets]
    assert aligned(scores, targets) == max(paths, key=lambda path: scores[range(6), path].sum())


def test_a_long_path():
    path = torch.randint(4, (700,)).repeat_interleave(3)
    assert aligned(torch.eye(4)[path] - 1, collapsed(path.tolist())) == path.tolist()


@pytest.mark.parametrize(("targets", "cause"), [([1, 1], "too long for CTC"), ([3], "within")])
def test_bad_targets(targets, cause):
    with pytest.raises(RuntimeError, match=cause):
        aligned(torch.zeros(2, 3), targets)
