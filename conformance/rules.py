"""The one table of entries that are not compared element by element within OpInfo's own tolerance, and why."""

import functools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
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
    # By column: an element may also be off by this share of the largest one.
    share: dict[str, float] = field(default_factory=dict)
    # An element may also be this many times as far from the float64 result as the CPU's own worst element is.
    noise: float = 0
    # Results after the first are at least float32, and are rounded to the CPU's dtypes.
    wide_statistics: bool = False
    # Positions of the arguments that PyTorch wants on the CPU.
    on_cpu: tuple[int, ...] = ()


def _random(entries: str, compare: Invariants, strides: bool = True) -> Rule:
    return Rule(entries, "The device draws other random numbers than the CPU", compare, random=True, strides=strides)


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
        r"nn\.functional\.(conv.*|multi_head_attention_forward|grid_sample)|grid_sampler_.d|cov|stft",
        "Long sums that cancel, in another order than the CPU's",
        noise=4,
    ),
    Rule(
        r"histogram|linalg\.(householder_product|multi_dot)|special\.hermite_polynomial_he",
        "Terms that cancel, and whose rounding depends on which products a processor fuses with their sums",
        noise=4,
    ),
    Rule(
        r"nn\.functional\.(binary_)?cross_entropy",
        "The samples' weights have both signs, so terms that were rounded to a half type cancel",
        noise=4,
    ),
    Rule(r"logcumsumexp|nn\.functional\.ctc_loss", "Gradients are exponentials of large logarithms", noise=4),
    Rule(
        r"nn\.functional\.linear_cross_entropy.*",
        "The CPU's log_softmax rounds its sum, which is near 1, to the half type",
        noise=4,
        tolerance={"float16": (0, 2**-9), "bfloat16": (0, 2**-6)},
    ),
    Rule(
        r"nn\.functional\.linear_cross_entropy\.chunked.*",
        "PyTorch keeps the logits in float32 only on the devices named cpu and cuda",
        tolerance=dict.fromkeys(["float16", "float16 gradients"], (2**-8, 2**-7))
        | dict.fromkeys(["bfloat16", "bfloat16 gradients"], (2**-5, 2**-4)),
    ),
    Rule(
        r"nn\.functional\.scaled_dot_product_attention",
        "Fused attention is differentiated from its rounded output, and the samples' keys and values reach 9",
        tolerance={"float16 gradients": (0, 2**-5), "bfloat16 gradients": (0, 2**-2)},
    ),
    Rule(
        r"nn\.functional\.normalize",
        "Along a dimension of size 1 the gradient is zero, as the difference of two large terms that are each rounded",
        tolerance={"bfloat16 gradients": (0, 2**-4)},
    ),
    Rule(r"nn\.functional\.embedding_bag", "The CPU rounds the norms for max_norm to the half type", noise=4),
    Rule(
        r"(linalg\.)?svd|linalg\.lstsq.*", "Gradients divide by singular values, or by the gaps between them", noise=4
    ),
    Rule("matrix_exp", "Each squaring doubles the rounding errors made so far", noise=4),
    Rule(
        "__rpow__",
        "A complex power is the exponential of a large, rounded product",
        tolerance=dict.fromkeys(["complex64", "complex64 gradients"], (1e-5, 0)),
    ),
    Rule(
        ".*",
        "A gradient is a chain of ops that each round to the half type, and the CPU's chain rounds in other places",
        share={"float16 gradients": 2**-8, "bfloat16 gradients": 2**-5},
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
