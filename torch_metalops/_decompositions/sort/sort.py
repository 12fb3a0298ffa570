"""Order statistics, from a stable sort."""

import torch

_Pair = tuple[torch.Tensor, torch.Tensor]


def _rows(name: str, self: torch.Tensor, dim: int) -> torch.Tensor:
    """`self` with `dim` last, which must not be empty."""
    rows = (self if self.dim() else self.view(1)).movedim(dim, -1)
    if rows.shape[-1] == 0:
        raise IndexError(f"{name}(): Expected reduction dim {dim} to have non-zero size.")
    return rows


def _refuse_bool(name: str, self: torch.Tensor) -> None:
    if self.dtype == torch.bool:
        raise NotImplementedError(f"\"{name}\" not implemented for 'Bool'")


def _shaped(pair: _Pair, self: torch.Tensor, dim: int, keepdim: bool) -> _Pair:
    """Gives rows of one element the shape of a reduction of `self`."""
    values, indices = ((t.movedim(-1, dim) if keepdim and self.dim() else t.squeeze(-1)).contiguous() for t in pair)
    return values, indices


def kthvalue(self: torch.Tensor, k: int, dim: int = -1, keepdim: bool = False) -> _Pair:
    if self.dim():
        _refuse_bool("kthvalue", self)
    rows = _rows("kthvalue", self, dim)
    if not 1 <= k <= rows.shape[-1]:
        raise RuntimeError(f"kthvalue(): selected number k out of range for dimension {dim}")
    values, indices = rows.topk(k, largest=False) if self.dim() else rows.sort()
    return _shaped((values[..., -1:].clone(), indices[..., -1:].clone()), self, dim, keepdim)


def _middle(self: torch.Tensor, dim: int, keepdim: bool, skip_nan: bool) -> _Pair:
    _refuse_bool("median", self)
    values, indices = _rows("median", self, dim).sort(stable=True)
    # NaN sorts last, so this is also the place of the first one.
    numbers = (values == values).sum(-1, keepdim=True)
    place = (numbers - 1).clamp_min(0) >> 1
    if not skip_nan:
        place = torch.where(numbers < values.shape[-1], numbers, place)
    return _shaped((values.gather(-1, place), indices.gather(-1, place)), self, dim, keepdim)


def _middle_of_all(self: torch.Tensor, skip_nan: bool) -> torch.Tensor:
    if self.numel() == 0:
        return torch.full((), torch.nan, device=self.device).to(self.dtype)
    return _middle(self.flatten(), 0, False, skip_nan)[0]


def median(self: torch.Tensor) -> torch.Tensor:
    return _middle_of_all(self, False)


def nanmedian(self: torch.Tensor) -> torch.Tensor:
    return _middle_of_all(self, True)


def median_along(self: torch.Tensor, dim: int, keepdim: bool = False) -> _Pair:
    return _middle(self, dim, keepdim, False)


def nanmedian_along(self: torch.Tensor, dim: int, keepdim: bool = False) -> _Pair:
    return _middle(self, dim, keepdim, True)


def mode(self: torch.Tensor, dim: int = -1, keepdim: bool = False) -> _Pair:
    """The smallest of the commonest values, and the last place where it is."""
    values, indices = _rows("mode", self, dim).sort(stable=True)
    places = torch.arange(values.shape[-1], device=self.device)
    run_starts = (places * (values != values.roll(1, -1))).cummax(-1).values
    place = (places - run_starts).argmax(-1, keepdim=True)
    return _shaped((values.gather(-1, place), indices.gather(-1, place)), self, dim, keepdim)
