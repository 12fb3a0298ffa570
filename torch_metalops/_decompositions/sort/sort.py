"""The mode, from a stable sort."""

import torch


def mode(self: torch.Tensor, dim: int = -1, keepdim: bool = False) -> tuple[torch.Tensor, torch.Tensor]:
    """The smallest of the commonest values, and the last place where it is."""
    rows = (self if self.dim() else self.view(1)).movedim(dim, -1)
    if rows.shape[-1] == 0:
        raise IndexError(f"mode(): Expected reduction dim {dim} to have non-zero size.")
    values, indices = rows.sort(stable=True)
    places = torch.arange(values.shape[-1], device=self.device)
    run_starts = (places * (values != values.roll(1, -1))).cummax(-1).values
    place = (places - run_starts).argmax(-1, keepdim=True)
    chosen = (t.gather(-1, place) for t in (values, indices))
    values, indices = ((t.movedim(-1, dim) if keepdim and self.dim() else t.squeeze(-1)).contiguous() for t in chosen)
    return values, indices
