"""What can be checked of results that are random, or that have several right answers. rules.py applies these."""

from collections.abc import Callable
from typing import Any

import torch

from .arguments import Arguments

Invariants = Callable[[Arguments, Any], Any]


def nothing(call: Arguments, result: Any) -> Any:
    return ()


def finite(call: Arguments, result: Any) -> Any:
    return [t.isfinite() for t in (result if isinstance(result, tuple) else [result]) if t is not None]


def between(bounds: Callable[[Arguments], tuple[Any, Any]]) -> Invariants:
    """Both bounds are included, and rounded to the result's dtype."""

    def check(call: Arguments, result: torch.Tensor) -> Any:
        parts = torch.view_as_real(result) if result.is_complex() else result
        low, high = (torch.as_tensor(bound, dtype=torch.float64) for bound in bounds(call))
        if parts.is_floating_point():
            low, high = low.to(parts.dtype), high.to(parts.dtype)
        return (parts >= low) & (parts <= high)

    return check


def kept_or_dropped(call: Arguments, result: torch.Tensor) -> Any:
    """Scaled by 1 / (1 - p), or zero: a dropped element is put back."""
    p = call.get(1, "p", 0.5)
    return torch.where(result == 0, call.args[0] * (0 if p == 1 else 1 / (1 - p)), result)


def random_slope(call: Arguments, result: torch.Tensor) -> Any:
    x = call.args[0]
    steep, gentle = x * call.get(2, "upper", 1 / 3), x * call.get(1, "lower", 1 / 8)
    return torch.where(x > 0, result == x, (result >= steep) & (result <= gentle))


def _gram(vectors: torch.Tensor) -> torch.Tensor:
    return vectors.mH @ vectors


def _product(u: torch.Tensor, s: torch.Tensor, vh: torch.Tensor) -> torch.Tensor:
    return (u[..., : s.shape[-1]] * s.unsqueeze(-2)) @ vh[..., : s.shape[-1], :]


def svd(call: Arguments, result: Any) -> Any:
    u, s, vh = result
    return s, _product(u, s, vh), _gram(u), _gram(vh.mH)


def svd_with_v(call: Arguments, result: Any) -> Any:
    return svd(call, (result[0], result[1], result[2].mH))


def lowrank(call: Arguments, result: Any) -> Any:
    """The entry factors a @ b.mT - M. Only without M is the rank low enough for the result to be exact."""
    if (shift := call.kwargs.get("M")) is None:
        return svd_with_v(call, result)
    u, s, v = result
    matrix = (call.args[0] @ call.args[1].mT - shift).detach()
    size = matrix.abs().sum((-2, -1), keepdim=True).clamp_min(1)
    return (u.mH @ matrix @ v - s.diag_embed()) / size, _gram(u), _gram(v)


def eigh(call: Arguments, result: Any) -> Any:
    values, vectors = result
    return values, _product(vectors, values, vectors.mH), _gram(vectors)


def _order(values: torch.Tensor) -> torch.Tensor:
    """Along a direction in the complex plane on which a conjugate pair doesn't tie."""
    known = values.detach().cpu()
    return (known.real + 0.37 * known.imag).argsort().to(values.device)


def ordered_eigenvalues(values: torch.Tensor) -> torch.Tensor:
    return values.gather(-1, _order(values))


def ordered_eigenpairs(result: Any) -> Any:
    values, vectors = result
    return ordered_eigenvalues(values), vectors.gather(-1, _order(values).unsqueeze(-2).expand_as(vectors))


def eig(call: Arguments, result: Any) -> Any:
    values, vectors = result
    matrix = call.args[0].to(vectors.dtype)
    size = matrix.abs().sum((-2, -1), keepdim=True).clamp_min(1)
    residual = (matrix @ vectors - vectors * values.unsqueeze(-2)) / size
    return ordered_eigenvalues(values), residual, torch.linalg.vector_norm(vectors, dim=-2)


def selected(position: int) -> Invariants:
    """The values, and the elements that their indices point to. `position` is that of the argument `dim`."""

    def check(call: Arguments, result: Any) -> Any:
        x, dim = torch.atleast_1d(call.args[0]), call.get(position, "dim", -1)
        values, indices = (t if t.dim() == x.dim() else t.unsqueeze(dim) for t in result)
        if not call.get(4, "sorted", True):
            values, order = values.sort(dim)
            indices = indices.gather(dim, order)
        return values, x.gather(dim, indices), (indices.sort(dim).values.diff(dim=dim) > 0)

    return check


def sorted_by(call: Arguments, result: Any) -> Any:
    """The elements in the order of the indices, which must be a permutation."""
    if call.kwargs.get("stable"):
        return result
    *values, indices = result if isinstance(result, tuple) else [result]
    dim = call.get(1, "dim", -1)
    return values, call.args[0].gather(dim, indices), indices.sort(dim).values


def by_input_value(call: Arguments, gradients: Any) -> Any:
    """The gradient in the order of the input's values, and among equal ones in its own order."""
    gradient, order = gradients[0].flatten().sort()
    return gradient[call.args[0].flatten()[order].argsort(stable=True)]
