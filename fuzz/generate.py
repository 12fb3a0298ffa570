"""Random programs of views, pure ops and in-place updates."""

import random
import re
from dataclasses import replace

import torch

from .program import Input, Program, Step
from .validity import values_if_valid

_STEPS = 12
_SIZES = (1, 2, 3, 4, 5, 6, 6, 8, 9, 33, 70)
_DTYPES = (
    *(torch.float32, torch.float32, torch.float32, torch.float16, torch.bfloat16, torch.complex64),
    *(torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8, torch.bool),
)
_DENSE = "[: rows * columns].view(rows, columns)"
PLAIN_VIEW = f"{_DENSE}.clone()"
_INPUT_VIEWS = (
    *(PLAIN_VIEW, PLAIN_VIEW, _DENSE, f"{_DENSE}.conj()"),
    "[1 : rows * columns + 1].view(rows, columns)",
    "[: rows * columns].view(columns, rows).t()",
    "[1:].view(rows, 2 * columns)[:, ::2]",
    "[1 : columns + 1]",
)


def _each(text: str) -> list[str]:
    return [template.strip() for template in re.split(r"[;\n]", text) if template.strip()]


# {a}, {b} and {c} are tensors; {d} and {e} dimensions of {a}; {i} and {n} small indices; {k} a number. A template that
# starts with ~ rounds, and one with ! jumps.
_VIEWS = _each("""
    {a}.transpose({d}, {e}); {a}.t(); {a}[{n}:]; {a}[:-{n}]; {a}[..., {i}::2]; {a}[..., :{n}]; {a}[{i}]; {a}[..., -1]
    {a}.unsqueeze({d}); {a}.squeeze(); {a}.diagonal({i}); {a}.view(-1); {a}.reshape(-1, 2); {a}.flatten()
    {a}.expand(2, *{a}.shape); {a}.expand_as({b}); {a}.unfold({d}, 2, {n}); {a}.chunk(2, {d})[-1]; {a}.contiguous()
    {a}.conj(); {a}.real; {a}.imag; {a}.conj().imag; {a}.mH; torch.view_as_real({a}); {a}.detach()
    !{a}.view(torch.uint8); !{a}.view(torch.int32); {a}.movedim({d}, -1); {a}.narrow({d}, {i}, {n})
    {a}.unbind({d})[{i}]; {a}.split({n}, {d})[{i}]; {a}.unflatten({d}, (2, -1)); {a}.as_strided((2, 2), (1, {n} + 1))
    {a}.to({a}.dtype); {a}.unfold({d}, 2, 2); {a}.select({d}, {i}); {a}[None, ..., 1:]; {a}.expand(1, *{a}.shape)
    {a}.reshape_as({b})
""")
_PURE = _each("""
    {a} + {b}; {a} - {b}; {a} * {b}; {a} + {k}; {a} * {k}; -{a}; {a}.square(); {a}.clone(); {a} * ({a}.shape[0] > 3)
    {a} + {a}.numel() % 5; {a}.addcmul({b}, {c}); !{a}.abs(); !{a}.relu(); !{a}.floor(); !{a}.round(); !{a}.sign()
    !{a}.clamp(0, 2); !{a}.maximum({b}); !{a} > {b}; !{a} == {k}; !{a} // 3; !{a} % -3; {a} & {b}; {a} ^ {b}; {a} >> 1
    {a}.bitwise_not(); !torch.where({a} > 0, {b}, {c}); !{a}.masked_fill({b} > 0, 3); !{a}.to({dtype})
    !({a} * 683).to({dtype}); torch.arange({a}.shape[-1], device={a}.device).mul(50).to({dtype}) + {a}
    torch.full_like({a}, 3); ~{a}.sin(); ~{a}.sigmoid(); ~{a} / 3; ~{a}.softmax({d}); ~{a}.mean({d}); ~{a}.var({d})
    {a}.sum({d}); {a}.sum({d}, keepdim=True); {a}.sum(); {a}.cumsum({d}); !{a}.amax({d}, keepdim=True); !{a}.any({d})
    !{a}.argmax({d}); !{a}.sort(dim={d}, stable=True).values; {a} @ {b}.mT; {a}.flip({d}); {a}.roll({n}, {d})
    {a}.tril(); {a}.triu({i}); {a}.repeat(2, 1); torch.cat([{a}, {b}], {d}); torch.stack([{a}, {b}], {d})
    torch.nn.functional.pad({a}, ({i}, {n})); {a}[torch.arange({a}.shape[0], device={a}.device) // 2]
    !{a}.gather({d}, {b}.argsort(dim={d}, stable=True)); {a}.slice_scatter({b}[{n}:], 0, {n})
    {a}.select_scatter({b}[0], 0, -1); !{a}.scatter_add({d}, {b}.gt(0).long(), {c})
    {a}.index_put((torch.arange({a}.shape[0], device={a}.device) // 2,), {b}, accumulate=True); torch.zeros_like({a})
    {a}.diag_embed(); !{a}.max({d}).values; !{a}.min(); !{a}.all({d}); !{a}.logical_xor({b})
    {a}.repeat_interleave(2, {d}); {a}.diff(dim={d}); !{a}.cummax({d}).values
    {a}.index_select({d}, {b}.new_zeros(2).long()); torch.cat([{a}[:{n}].cumsum({d}), {b}[{n}:] + 1])
""")
_UPDATES = _each("""
    {a}.copy_({b}); {a}.copy_({b}); {a}.copy_({b}.clone()); {a}[1:].copy_({a}[:-1].clone()); {a}.add_({b})
    {a}.mul_({b}.clone()); {a}.add_({k}); {a}.mul_({k}); {a}.neg_(); {a}.zero_(); {a}.fill_(3); !{a}.clamp_(0, 2)
    !{a}.masked_fill_({b} > 0, 2); {a}[{i}] = {b}[-1].clone(); {a}[..., ::2] = 1; {a}.diagonal().add_(1); {a}.tril_()
    {a}.cumsum_({d}); {a}[torch.arange({a}.shape[0], device={a}.device).flip(0)] = {b}.clone()
    {a}.index_add_(0, torch.arange({a}.shape[0], device={a}.device) // 2, {b}); {a}.sub_({b})
    !{a}.scatter_({d}, {b}.argsort(dim={d}, stable=True), {c}); !{a}[{b} > 0] = 2; ~{a}.sin_(); !{a}.abs_()
    !{a}.relu_(); {a}.addcmul_({b}, {c}); {a}.bitwise_xor_({b}); {a}.fill_diagonal_(2); torch.add({b}, {c}, out={a})
    !{a}.gt_({b}); {a}.index_fill_({d}, torch.arange(1, device={a}.device), 2); {a}.fill_({b}.sum())
    {a}.copy_({b}.sum({i})); {a}.triu_()
""")


def _random_step(rng: random.Random, templates: list[str], values: dict[str, torch.Tensor]) -> Step:
    template, names = rng.choice(templates), list(values)
    operands = {slot: rng.choice(names[-4:] if rng.random() < 0.4 else names) for slot in "abc"}
    first = values[operands["a"]]
    # Most casts of a float that a narrow integer cannot hold are undefined.
    is_float = first.is_floating_point() or first.is_complex()
    casts = [d for d in _DTYPES if d != first.dtype and not (is_float and d in (torch.int16, torch.int8, torch.uint8))]
    dims = {slot: rng.randrange(max(first.dim(), 1)) for slot in "de"}
    small = {"i": rng.randrange(2), "n": rng.randrange(1, 3), "k": rng.choice([2, 3, -1, 0.5, 100])}
    expression = template.lstrip("~!").format(dtype=rng.choice(casts), **operands, **dims, **small)
    used = tuple(name for slot, name in operands.items() if f"{{{slot}}}" in template)
    result = "" if templates is _UPDATES else f"v{len(values)}"
    return Step(result, expression, used, rounds=template[0] == "~", jumps=template[0] == "!")


def generate(seed: int) -> Program:
    rng = random.Random(seed)
    rows = rng.choice(_SIZES)
    columns = rows if rng.random() < 0.4 else rng.choice(_SIZES)
    usual = rng.choice(_DTYPES)
    dtypes = tuple(rng.choice([usual, rng.choice(_DTYPES)]) for _ in "abc")
    inputs = tuple(
        Input(name, 0 if rng.random() < 0.1 else i, rng.choice(_INPUT_VIEWS)) for i, name in enumerate("abc")
    )
    program = Program(rows, columns, dtypes, inputs, gradients=rng.random() < 0.3)
    values = program.arguments(program.storages())
    while len(program.steps) < _STEPS:
        templates = rng.choices([_VIEWS, _PURE, _UPDATES], [3, 5, 1 if program.gradients else 3])[0]
        longer = replace(program, steps=(*program.steps, _random_step(rng, templates, values)))
        if after := values_if_valid(longer):
            program, values = longer, after
    # What no later step reads is always returned, or else the compiler would drop it.
    read = {name for step in program.steps for name in step.operands}
    results = [step.result for step in program.steps if step.result]
    outputs = tuple(name for name in results if name not in read or rng.random() < 0.2)
    updated = {step.operands[0] for step in program.steps if not step.result}
    return replace(
        program, outputs=outputs, frozen=rng.choice([None, *(x.storage for x in inputs if x.name in updated)])
    )
