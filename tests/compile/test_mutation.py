"""Programs that write to parts of tensors, compiled, against the CPU. Their numbers are whole, so exact."""

import pytest
import torch

from support import DEVICE, assert_same, whole

SIDE = 6
# Programs of the matrices x and y, and the permutation i.
KNOWN = {
    "result outlives its buffer": "v = x * 2; v[i] = y; w = y.cumsum(0) + 1; out = v, w",
    "old values read later": "v = x + 1; x[i] = y; out = v * x",
    "source is the target": "x[i] = x.t().clone(); out = y + 1",
    "into a broadcast": "out = (x[:1] * 2).expand(SIDE, SIDE).index_put((i[:2],), y[0, 0]) + 1",
    "into a shared cat": "tail = y[:, 3:] + 1; v = torch.cat([x[:, :3].cumsum(1), tail], 1); v[i] = x; "
    "out = v @ v, torch.cat([x[:, :3], tail], 1)",
    "copy of an input that changes again": "x[1:3] = y[3:5]; v = x.clone(); x.masked_fill_(y > 0, 2); out = v",
    "bits of an input that changes": "v = x.view(torch.int32) + 1; x.add_(1); out = v",
    "swap": "v = x.clone(); x.copy_(y); y.copy_(v); out = i + 1",
    "swap of rows": "v = x[1].clone(); x[1] = y[2]; y[2] = v; out = i + 1",
    "swap through views": "v = x.t().clone(); x.copy_(y.t()); y.t()[:] = v.t(); out = i + 1",
    "swap of lists": "torch._foreach_copy_([x, y], [y.clone(), x.clone()]); out = i + 1",
    "another's result in a list": "torch._foreach_copy_([x, y], [x + 1, y * 2]); x.copy_(y); out = i + 1",
    "transpose in place": "x.copy_(x.t().clone()); out = i + 1",
    "copy before an update": "y[:] = x; x.add_(1); out = i + 1",
    "copy before a put": "y.copy_(x); x[i[:2]] = 7; out = i + 1",
    "shift beside a copy": "v = x.tril(); y.copy_(v.flip(1)); x[1:].copy_(x[:-1].clone()); out = v + x",
    "two shifts": "x[:, 1:] = x[:, :-1].clone(); x[1:] = x[:-1].clone(); out = y + 1",
    "complex diagonal": "v = torch.complex(x, y); v[:, ::2].diagonal().add_(1); out = v * 2",
    "shift after a write": "x[i] = y; x[:, 1:] = x[:, :-1].clone(); out = y + 1",
}


def check_program(statements):
    names = {"torch": torch, "SIDE": SIDE}
    exec(f"def program(x, y, i): {statements}; return out", names)
    arguments = whole(SIDE, SIDE), whole(SIDE, SIDE), torch.randperm(SIDE)
    ours = tuple(t.to(DEVICE) for t in arguments)
    got = torch.compile(names["program"], fullgraph=True)(*ours)
    assert_same((got, ours), (names["program"](*arguments), arguments), rtol=0, atol=0)


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_hazard(name):
    check_program(KNOWN[name])


def test_a_shift_of_more_rows_than_a_group_has_threads():
    def shift(x):
        x[1:] = x[:-1].clone()

    x = whole(700, 6)
    torch.compile(shift, fullgraph=True)(ours := x.to(DEVICE))
    shift(x)
    assert ours.cpu().equal(x)


def test_caches_are_not_copied():
    @torch.compile
    def step(keys, values, place, row):
        keys.index_copy_(1, place, row)
        values[:1, 5:6] = row[:1]
        return keys[0, :6].sum() + values[0, :6].sum()

    caches = [torch.zeros(2, 4096, 8, device=DEVICE) for _ in range(2)]
    arguments = *caches, torch.tensor([3], device=DEVICE), torch.ones(2, 1, 8, device=DEVICE)
    assert step(*arguments).item() == 16
    before = torch.metalops.memory_stats()["allocated_bytes.all.allocated"]
    step(*arguments)
    assert torch.metalops.memory_stats()["allocated_bytes.all.allocated"] - before < caches[0].nbytes / 4


READS_OF_AN_UPDATED_INPUT = {
    "computed again": lambda w, x: w * (x * x),
    "copied": lambda w, x: w * w * x.clone(),
    "through views": lambda w, x: w.t() * x.t()[1:].relu().unbind()[1],
    "in a product": lambda w, x: w @ x.t().clone(),
    "before a scatter": lambda w, x: (w * x.relu()).index_put((x.new_zeros(1).long(),), x.relu()[1], accumulate=True),
}


@pytest.mark.parametrize("name", READS_OF_AN_UPDATED_INPUT)
@pytest.mark.parametrize(("is_buffer", "budget"), [(True, 1.0), (True, 0.0), (False, 1.0)])
def test_a_gradient_reads_the_input_as_it_was(name, is_buffer, budget):
    def program(w, x):
        result = READS_OF_AN_UPDATED_INPUT[name](w, x.clone() if x.requires_grad else x)
        x.add_(3)
        return result

    def gradients(function, device):
        w = values[0].to(device, copy=True).requires_grad_()
        x = values[1].to(device, copy=True).requires_grad_(not is_buffer).clone()
        result = function(w, x)
        return result.detach(), x.detach(), torch.autograd.grad(result.sum(), w)

    values = whole(2, 4, 4)
    with torch._functorch.config.patch(activation_memory_budget=budget):
        got = gradients(torch.compile(program, fullgraph=True), DEVICE)
    assert_same(got, gradients(program, "cpu"), rtol=0, atol=0)


def test_a_buffer_that_both_passes_write_to():
    class Counted(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, count):
            ctx.count = count.add_(1)
            return x * 2

        @staticmethod
        def backward(ctx, gradient):
            ctx.count.add_(10)
            return gradient * 2, None

    x, count = torch.ones(3, device=DEVICE, requires_grad=True), torch.zeros(1, device=DEVICE)
    torch.compile(lambda x, count: Counted.apply(x, count), fullgraph=True)(x, count).sum().backward()
    assert count.item() == 11
