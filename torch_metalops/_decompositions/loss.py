"""Connectionist temporal classification (Graves and others, 2006), with a few launches for each time step.

A path runs through states: the labels, with a blank before, between and after them.
"""

import math

import torch
import torch.nn.functional as F

_Lengths = list[int] | torch.Tensor


class _Lattice:
    def __init__(
        self, log_probs: torch.Tensor, targets: torch.Tensor, steps: _Lengths, lengths: _Lengths, blank: int
    ) -> None:
        time, batch, classes = log_probs.shape
        steps, lengths = (x.tolist() if isinstance(x, torch.Tensor) else x for x in (steps, lengths))
        longest = max(lengths, default=0)
        if not 0 <= blank < classes:
            raise RuntimeError("blank must be in label range")
        if len(steps) != batch or not all(0 <= count <= time for count in steps):
            raise RuntimeError(f"Expected {batch} input_lengths from 0 to {time}, but got {steps}")
        if len(lengths) != batch or min(lengths, default=0) < 0:
            raise RuntimeError(f"Expected {batch} target_lengths of at least 0, but got {lengths}")
        if targets.dim() == 1:
            targets = torch.stack([F.pad(row, (0, longest - len(row))) for row in targets.split(lengths)])
        device = log_probs.device
        states = torch.arange(2 * longest + 1, device=device)
        last_state = 2 * torch.tensor(lengths, device=device)[:, None]
        labels = torch.full((batch, len(states)), blank, device=device)
        labels[:, 1::2] = targets.narrow(1, 0, longest)
        self.labels = labels.masked_fill(states > last_state, blank)
        self.scores = log_probs.gather(2, self.labels.expand(time, -1, -1))
        self.running = (torch.arange(time, device=device)[:, None] < torch.tensor(steps, device=device))[..., None]
        # Where a path may be before the first step, and after the last.
        self.start = log_probs.new_zeros(labels.shape).masked_fill(states > 0, -math.inf)
        self.end = log_probs.new_zeros(labels.shape).masked_fill(
            (states > last_state) | (states < last_state - 1), -math.inf
        )


def _cannot_skip(labels: torch.Tensor) -> torch.Tensor:
    return labels == F.pad(labels, (2, 0))[:, :-2]


def _advance(paths: torch.Tensor, cannot_skip: torch.Tensor) -> torch.Tensor:
    """A path stays, moves one state on, or skips the blank between two different labels."""
    padded = F.pad(paths, (2, 0), value=-math.inf)
    return paths.logaddexp(padded[:, 1:-1]).logaddexp(padded[:, :-2].masked_fill(cannot_skip, -math.inf))


def ctc(
    log_probs: torch.Tensor,
    targets: torch.Tensor,
    input_lengths: _Lengths,
    target_lengths: _Lengths,
    blank: int = 0,
    zero_infinity: bool = False,
) -> tuple[torch.Tensor, torch.Tensor]:
    lattice = _Lattice(log_probs, targets, input_lengths, target_lengths, blank)
    cannot_skip, alphas = _cannot_skip(lattice.labels), [lattice.start]
    for scores, running in zip(lattice.scores, lattice.running, strict=True):
        alphas.append(torch.where(running, _advance(alphas[-1], cannot_skip) + scores, alphas[-1]))
    return -(alphas[-1] + lattice.end).logsumexp(1), torch.stack(alphas, 1)[:, 1:].contiguous()


def ctc_backward(
    grad: torch.Tensor,
    log_probs: torch.Tensor,
    targets: torch.Tensor,
    input_lengths: _Lengths,
    target_lengths: _Lengths,
    loss: torch.Tensor,
    log_alpha: torch.Tensor,
    blank: int,
    zero_infinity: bool = False,
) -> torch.Tensor:
    """As on the CPU, this is the gradient of the logits whose log_softmax `log_probs` is."""
    lattice = _Lattice(log_probs, targets, input_lengths, target_lengths, blank)
    # The same recursion, with time and the states reversed. A beta leaves out its own step's score.
    cannot_skip, betas = _cannot_skip(lattice.labels.flip(1)), [lattice.end.flip(1)]
    for scores, running in zip(lattice.scores.flip(0, 2)[:-1], lattice.running.flip(0)[:-1], strict=True):
        betas.append(torch.where(running, _advance(betas[-1] + scores, cannot_skip), betas[-1]))
    shares = (log_alpha.transpose(0, 1) + torch.stack(betas).flip(0, 2) + loss[:, None]).exp()
    result = log_probs.exp().scatter_add(2, lattice.labels.expand_as(shares), -shares) * grad[:, None]
    counted = lattice.running & (loss != math.inf)[:, None] if zero_infinity else lattice.running
    return torch.where(counted, result, 0)
