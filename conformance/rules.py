"""The one table of entries that are not compared element by element by the one rule for rounding, and why."""

import functools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from . import invariants
from .invariants import Invariants, between


@dataclass(frozen=True)
class Rule:
    # A regular expression for whole names.
    entries: str
    reason: str
    # Compared in place of the results, whose shapes and dtypes must still agree.
    compare: Invariants | None = None
    # Compared in place of the gradients.
    compare_gradients: Invariants | None = None
    # `compare` is only for samples that draw random numbers on the CPU. Their gradients must be finite.
    random: bool = False
    strides: bool = False
    # Applied to the results before they are differentiated.
    canonical: Callable[[Any], Any] | None = None
    # (rtol, atol) by column, such as "float16" or "float32 gradients".
    tolerance: dict[str, tuple[float, float]] = field(default_factory=dict)
    # Results after the first are at least float32, and are rounded to the CPU's dtypes.
    wide_statistics: bool = False
    # Changes each sample's keyword arguments, for both devices.
    keywords: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    # Positions of the arguments that PyTorch wants on the CPU.
    on_cpu: tuple[int, ...] = ()


def _random(entries: str, compare: Invariants, strides: bool = True) -> Rule:
    return Rule(entries, "The device draws other random numbers than the CPU", compare, random=True, strides=strides)


def _compact_accumulation(keywords: dict[str, Any]) -> dict[str, Any]:
    if getattr(keywords.get("options"), "acc_policy", None) != "auto":
        return keywords
    return keywords | {"options": replace(keywords["options"], acc_policy="compact")}


_PHASE = "Each vector is unique only up to its sign or phase"
_ORDER = "Eigenvalues come in no set order"
_TIES = "Any of several equal elements may be the one that is indexed"

RULES = [
    Rule("(new_)?empty(_like|_strided|_permuted)?", "The memory is not initialised", invariants.nothing, strides=True),
    _random(r"randn(_like)?|normal(\..*)?", invariants.finite),
    Rule("rand_like", "Its OpInfo calls randn_like", invariants.finite, random=True, strides=True),
    _random("cauchy", between(lambda call: (-math.inf, math.inf))),
    _random("exponential|log_normal", between(lambda call: (0, math.inf))),
    _random("geometric", between(lambda call: (1, math.inf))),
    _random("bernoulli", between(lambda call: (0, 1))),
    _random("uniform", between(lambda call: (call.get(1, "from", 0), call.get(2, "to", 1)))),
    _random("randint", between(lambda call: (call.args[0] if len(call.args) > 2 else 0, call.args[-2] - 1))),
    _random("randint_like", between(lambda call: (call.args[1] if len(call.args) > 2 else 0, call.args[-1] - 1))),
    _random("multinomial", between(lambda call: (0, call.args[0].shape[-1] - 1))),
    _random(r"nn\.functional\.dropout(2d|3d)?", invariants.kept_or_dropped),
    _random(r"nn\.functional\.rrelu", invariants.random_slope),
    _random(r"nn\.functional\.(feature_)?alpha_dropout.*", invariants.finite),
    _random(r"nn\.functional\.fractional_max_pool.d", invariants.finite, strides=False),
    _random(r"nn\.functional\.(scaled_dot_product_attention|multi_head_attention_forward)", invariants.finite, False),
    Rule("pca_lowrank", "A random basis, then an SVD", invariants.svd_with_v, random=True),
    Rule("svd_lowrank", "A random basis, which may not span the matrix, then an SVD", invariants.lowrank, random=True),
    Rule(r"linalg\.svd", _PHASE, invariants.svd),
    Rule("svd", _PHASE, invariants.svd_with_v),
    Rule(r"linalg\.eigh", _PHASE, invariants.eigh),
    Rule(r"linalg\.eig", f"{_ORDER}. {_PHASE}", invariants.eig, canonical=invariants.ordered_eigenpairs),
    Rule(
        r"linalg\.eigvals",
        _ORDER,
        lambda call, values: invariants.ordered_eigenvalues(values),
        canonical=invariants.ordered_eigenvalues,
    ),
    Rule("topk|kthvalue", _TIES, invariants.selected(2)),
    Rule("mode", _TIES, invariants.selected(1)),
    Rule("m?sort|topk|kthvalue|mode", _TIES, compare_gradients=invariants.by_input_value),
    Rule("(arg)?sort", "Unless the sort is stable, equal elements may come in any order", invariants.sorted_by),
    Rule(
        "_?native_(batch|group|layer)_norm(_legit)?|_batch_norm_with_update",
        "As on CUDA, the statistics of half tensors are kept in float32, which PyTorch's compiler counts on",
        wide_statistics=True,
    ),
    Rule(
        r"nn\.functional\.linear_cross_entropy\.chunked.*",
        'PyTorch picks float32 logits only for the devices named cpu and cuda, so both get our meaning of "auto"',
        keywords=_compact_accumulation,
    ),
    Rule(
        r"nn\.functional\.scaled_dot_product_attention",
        "Fused attention is differentiated from its rounded output, and the samples' keys and values reach 9",
        tolerance={"float16 gradients": (0, 2**-5), "bfloat16 gradients": (0, 2**-2)},
    ),
    Rule("tensor_split", "The indices must be on the CPU for every device", on_cpu=(1,)),
]


@functools.cache
def rule_for(entry: str) -> Rule:
    """Every rule that names the entry, as one."""
    merged: dict[str, Any] = {"entries": entry, "reason": ""}
    for rule in (rule for rule in RULES if re.fullmatch(rule.entries, entry)):
        tolerance = merged.get("tolerance", {}) | rule.tolerance
        merged |= {name: value for name, value in vars(rule).items() if value} | {"tolerance": tolerance}
    return Rule(**merged)
