"""The `<<` and `>>` operators."""

import torch


def shift_left(self: torch.Tensor, other: torch.Tensor | int) -> torch.Tensor:
    return torch.bitwise_left_shift(self, other)


def shift_right(self: torch.Tensor, other: torch.Tensor | int) -> torch.Tensor:
    return torch.bitwise_right_shift(self, other)
