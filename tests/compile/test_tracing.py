"""Programs that PyTorch's tracing gets wrong on every device. Their numbers are whole, so exact."""

import warnings

import pytest
import torch

from support import DEVICE, assert_same, whole


def through_unfold(flat):
    return lambda x: x.unfold(0, 2, 2)[1:].add_(1).sum(), (flat[:7],)


def strided_after_a_write(flat):
    return lambda x: x.mul_(2).as_strided((2, 2), (1, 3)).abs_().sum(), (flat[::2],)


def strided_after_a_scatter(flat):
    def program(x, index):
        return (x + 1).scatter_(1, index, x * 2).as_strided((2, 2), (1, 2))

    return program, (flat[:12].view(2, 6).t(), flat.new_tensor([[1, 0]] * 6, dtype=torch.int64))


def view_of_a_strided_input(flat):
    return lambda x: x.neg_().flatten(), (flat[1:13:2].view(2, 3),)


def inputs_that_overlap(flat):
    return lambda x, y: x.add_(1).sum() + y, (flat[:8], flat[4:12])


def agrees(case, device, **options):
    """With eager mode, after a call on copies, which share no memory."""
    flat = whole(16)
    function, arguments = case(ours := flat.to(device, copy=True))
    compiled = torch.compile(function, dynamic=case is view_of_a_strided_input, **options)
    if case is inputs_that_overlap:
        compiled(*(each.clone() for each in arguments))
    return compiled(*arguments).cpu().equal(function(*case(flat)[1])) and ours.cpu().equal(flat)


CASES = [through_unfold, strided_after_a_write, view_of_a_strided_input, inputs_that_overlap]


@pytest.mark.parametrize("case", CASES)
def test_it_runs_uncompiled(case):
    with pytest.warns(UserWarning, match="runs a graph uncompiled"):
        assert agrees(case, DEVICE)


@pytest.mark.parametrize("case", CASES)
def test_the_guard_is_needed(case):
    assert not agrees(case, "cpu", backend="aot_eager")


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.fill_diagonal_(9),
        lambda x: x[1:].as_strided((2,), (3,)) * 2,
        lambda x: x.t().index_select(1, x.new_ones(2).long()).select(1, 0).as_strided((2, 2), (1, 3)),
    ],
)
def test_strides_over_a_part_of_a_tensor(function):
    flat = whole(16)
    ours = flat.to(DEVICE)
    with pytest.warns(UserWarning, match="a part of a tensor"):
        got = torch.compile(function)(ours[1:].view(5, 3))
    assert_same((got, ours), (function(flat[1:].view(5, 3)), flat), rtol=0, atol=0)


@pytest.mark.parametrize("windows", [lambda x: x.unfold(0, 2, 1), lambda x: x.as_strided((3, 2), (1, 1))[:]])
def test_the_gradient_of_returned_windows(windows):
    x = torch.zeros(4, device=DEVICE, requires_grad=True)
    with pytest.warns(UserWarning, match="overlapping windows"):
        result = torch.compile(lambda x: windows(x * 2))(x)
    result.backward(torch.arange(6.0, device=DEVICE).view(3, 2))
    assert x.grad.tolist() == [0, 6, 14, 10]


def test_the_gradient_of_a_write_through_detach():
    def program(x):
        detached = x.detach()
        detached[0] = x[2] * 2
        return detached

    x = torch.ones(3, device=DEVICE, requires_grad=True)
    with pytest.warns(UserWarning, match="through `detach`"):
        torch.compile(program)(x.clone()).sum().backward()
    assert x.grad.tolist() == [0, 0, 2]


def test_strides_after_a_write_that_changes_the_layout():
    with pytest.warns(UserWarning, match="non-contiguous tensor"):
        assert agrees(strided_after_a_scatter, DEVICE)


def test_inputs_that_overlap_from_the_first_call():
    compiled = torch.compile(lambda x, y: (torch._foreach_add_([x], 1), y * 2)[1], fullgraph=True)
    with pytest.warns(UserWarning, match="another input shares"):
        for start in (2, 1, 3):
            flat = torch.zeros(8, device=DEVICE)
            assert compiled(flat[:4], flat[start : start + 4]).tolist() == [2] * (4 - start) + [0] * start


def test_their_harmless_neighbours_are_compiled():
    def program(x, y, z):
        windows = (x.add_(1) * 2).relu_().unfold(0, 2, 1)
        return x, windows.sum(1), (y + z).mul_(2).as_strided((2, 2), (1, 2))

    flat = whole(16)
    ours = flat.to(DEVICE)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "metalops runs")
        got = torch.compile(program, dynamic=True)(ours[:5], ours[5:11], ours[7:13])
    assert_same((got, ours), (program(flat[:5], flat[5:11], flat[7:13]), flat), rtol=0, atol=0)
