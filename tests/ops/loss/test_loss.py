"""Losses as users call them, with their gradients."""

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check, check_exact

REDUCTIONS = ("none", "mean", "sum")


def with_gradient(loss, **options):
    def run(x, *rest):
        results = [loss(x.requires_grad_(), *rest, reduction=reduction, **options) for reduction in REDUCTIONS]
        return results, [torch.autograd.grad(result, x, result.detach().cos()) for result in results]

    return run


@pytest.mark.parametrize("shape", [(5,), (9, 5), (2, 5, 3), (2, 5, 3, 4)])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_cross_entropy(shape, smoothing):
    labels = torch.randint(5, shape[:1] + shape[2:]) if len(shape) > 1 else torch.tensor(3)
    run = with_gradient(F.cross_entropy, ignore_index=2, label_smoothing=smoothing)
    check(run, torch.randn(shape), labels, torch.rand(5))


def test_nll_loss_adds_halves_in_float():
    scores, labels = torch.full((5000, 2), -30.0).half().to(DEVICE), torch.randint(2, (5000,)).to(DEVICE)
    assert F.nll_loss(scores, labels).item() == 30


def test_nll_loss_with_nothing_to_count():
    for count in (0, 3):
        run = lambda x, labels: [F.nll_loss(x, labels, reduction=r) for r in REDUCTIONS]  # noqa: E731
        check_exact(run, torch.full((count, 4), torch.nan), torch.full((count,), -100))


@pytest.mark.parametrize("label", [5, -1, 2**32])
@pytest.mark.parametrize(("shape", "op"), [((2, 5), "nll_loss"), ((2, 5, 1, 1), "nll_loss2d")])
def test_label_out_of_range(shape, op, label):
    scores, labels = torch.randn(shape).to(DEVICE), torch.tensor([1, label]).view(2, *shape[2:]).to(DEVICE)
    with pytest.raises(IndexError, match=f"{op}:"):
        F.nll_loss(scores, labels)
        torch.metalops.synchronize()
    assert F.nll_loss(scores, labels.clamp(0, 4)).isfinite()


@pytest.mark.parametrize(
    "loss",
    [
        F.mse_loss,
        F.l1_loss,
        F.smooth_l1_loss,
        F.huber_loss,
        F.soft_margin_loss,
        F.binary_cross_entropy_with_logits,
        F.kl_div,
    ],
)
@pytest.mark.filterwarnings("ignore:reduction")
def test_element_wise_losses(loss):
    check(with_gradient(loss), torch.randn(4, 5), torch.rand(4, 5))


def test_binary_cross_entropy_at_certainty():
    x = torch.tensor([0, 1, 0, 1, 0.3])
    check(with_gradient(F.binary_cross_entropy), x, torch.tensor([0, 1, 1, 0, 0.6]), torch.rand(5))


@pytest.mark.parametrize("concatenated", [False, True])
def test_ctc_loss(concatenated):
    """With a repeated label, a short input, an empty target, and a target too long for its input."""
    targets, lengths = torch.tensor([[1, 1, 2], [3, 2, 9], [9, 9, 9], [2, 2, 2]]), [3, 2, 0, 3]
    options = {"input_lengths": [7, 4, 5, 4], "target_lengths": lengths, "zero_infinity": True}
    if concatenated:
        targets = targets[targets < 9]
    check(with_gradient(F.ctc_loss, **options), torch.randn(7, 4, 4).log_softmax(2), targets)


def test_ctc_loss_across_launches_and_groups():
    """A launch takes 32 time steps, and a group 192 states. In float64, as long sums of logarithms lose digits."""
    targets = torch.randint(1, 9, (5, 100))
    options = {"input_lengths": [160, 128, 33, 32, 0], "target_lengths": [100, 95, 3, 9, 0]}
    check(with_gradient(F.ctc_loss, **options), torch.randn(160, 5, 9).double().log_softmax(2), targets)


def test_ctc_target_out_of_range():
    with pytest.raises(RuntimeError, match="ctc_loss: a target is out of range"):
        F.ctc_loss(torch.zeros(4, 1, 3).to(DEVICE), torch.tensor([[1, 3]]).to(DEVICE), [4], [2]).item()


def test_ctc_lengths_in_tensors():
    def loss(x, targets):
        losses, _ = torch.ops.aten._ctc_loss.Tensor(
            x.requires_grad_(), targets, torch.tensor([7, 4]), torch.tensor([2, 1]), 3
        )
        return losses, torch.autograd.grad(losses.sum(), x)

    check(loss, torch.randn(7, 2, 4).log_softmax(2), torch.tensor([[1, 1], [0, 2]]))


@pytest.mark.parametrize("p", [1, 2])
def test_multi_margin_loss(p):
    def loss(x, labels, weight=None, **options):
        return F.multi_margin_loss(x, labels, p, 0.5, weight, **options)

    check(with_gradient(loss), torch.randn(4, 5), torch.randint(5, (4,)), torch.rand(5))
    check(with_gradient(loss), torch.randn(5), torch.tensor(2))


def test_multilabel_margin_loss():
    """With a label given twice, labels after the end of a list, and an empty list."""
    labels = torch.tensor([[3, 0, -1, 1], [2, 2, 1, 0], [-1, 0, 0, 0]])
    check(with_gradient(F.multilabel_margin_loss), torch.randn(3, 4), labels)
