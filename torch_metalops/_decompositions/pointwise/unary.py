"""Element-wise ops of one tensor."""

import torch
import torch._refs


def nan_to_num(self: torch.Tensor, *replacements: float | None) -> torch.Tensor:
    if self.is_complex():
        return torch.view_as_complex(nan_to_num(torch.view_as_real(self), *replacements))
    result: torch.Tensor = torch._refs.nan_to_num(self, *replacements)
    return result
