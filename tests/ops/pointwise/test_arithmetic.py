"""Type promotion, numbers as operands, and the variants of the map kernel."""

import itertools
import operator

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support import DEVICE, check, check_exact, whole
from torch_metalops import _C

DTYPES = [
    torch.bool,
    torch.uint8,
    torch.int32,
    torch.int64,
    torch.float16,
    torch.bfloat16,
    torch.float32,
    torch.float64,
]


@pytest.mark.parametrize(("left", "right"), list(itertools.combinations(DTYPES, 2)), ids=str)
def test_promotion(left, right):
    check_exact(torch.add, whole(64, limit=5000).to(left), whole(64, limit=5000).to(right))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int64, torch.float16, torch.bfloat16], ids=str)
def test_numbers_are_cast_as_on_the_cpu(dtype):
    x = (
        torch.cat([torch.tensor([0.1, 255, 2049]), torch.randn(61) * 50])
        .to(torch.int64 if dtype == torch.uint8 else dtype)
        .to(dtype)
    )
    for number in (0.1, -1, 2049, 1e5, True):
        for op in (operator.add, operator.mul, operator.eq, operator.mod):
            check_exact(lambda t, op=op, number=number: op(t, number), x)


@pytest.mark.parametrize("op", [torch.remainder, torch.floor_divide, torch.pow, torch.bitwise_right_shift])
def test_negative_integers_keep_their_sign_when_widened(op):
    wide, narrow = torch.tensor([-7, 7, 1, -1, 5, 9, -9, 3] * 4), torch.tensor([-2, -3, 5, -1, 2, 3, -4, 1] * 4).int()
    check_exact(op, wide, narrow)
    check_exact(op, narrow, wide)


def test_a_number_is_an_argument_not_a_tensor_or_a_kernel():
    x = torch.zeros(64, device=DEVICE)
    x + 0.5
    _C.testing.emit_new_as_msl()
    launches, memory = torch.metalops.dispatch_count(), torch.metalops.memory_stats()["allocation.all.allocated"]
    results = [x + number for number in (1.5, -7, torch.tensor(2.0))]
    assert torch.metalops.dispatch_count() - launches == 3
    assert torch.metalops.memory_stats()["allocation.all.allocated"] - memory == 3
    assert _C.testing.emit_new_as_msl() == []
    assert [result[0].item() for result in results] == [1.5, -7, 2]


def test_out_of_another_dtype_gets_the_common_result():
    check_exact(lambda a, b, out: torch.mul(a, b, out=out), *torch.randn(2, 64).half(), torch.empty(64))
    check_exact(
        lambda a, b, out: torch.add(a, b, out=out), *whole(2, 64, dtype=torch.int8, limit=127), whole(64).long()
    )


@pytest.mark.parametrize("op", [torch.remainder, torch.fmod, torch.floor_divide])
def test_integer_division_by_zero_raises_and_the_device_goes_on(op):
    x = torch.arange(1, 38).to(DEVICE)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        op(x, x - 20).cpu()
    assert op(x, x).cpu().equal(op(x.cpu(), x.cpu()))


def test_mixed_devices_raise_as_on_cuda():
    ours, theirs = torch.ones(3, 3, device=DEVICE), torch.ones(3, 3)
    for call in (torch.add, torch.mm, torch.atan2, torch.logical_and, lambda a, b: torch.cat([a, b])):
        for operands in ((ours, theirs), (theirs, ours)):
            with pytest.raises(RuntimeError, match="device"):
                call(*operands)
    with pytest.raises(RuntimeError, match="device"):
        torch.exp(ours, out=theirs)


def test_overlapping_writes_are_refused():
    x = torch.ones(8, device=DEVICE)
    with pytest.raises(RuntimeError, match="single memory location"):
        x[1:].add_(x[:-1])
    with pytest.raises(RuntimeError, match="single memory location"):
        x.expand(2, 8).relu_()


@given(
    dtype=st.sampled_from([torch.uint8, torch.float16, torch.float32]),
    columns=st.integers(1, 70),
    starts=st.tuples(*[st.integers(0, 17)] * 3),
    pitch=st.sampled_from([96, 97]),
)
def test_rows_of_any_length_and_alignment(dtype, columns, starts, pitch):
    def into_view(a, b, out):
        a, b, view = (t[:, start : start + columns] for t, start in zip((a, b, out), starts, strict=True))
        torch.add(a, b, out=view)
        return out

    check_exact(into_view, *(whole(3, pitch, limit=50).abs().to(dtype) for _ in range(3)))


def test_more_dimensions_than_fit_in_push_constants():
    x = torch.randn([2] * 12)
    check(lambda t: t.permute(*range(11, -1, -1)) * t, x)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int8, torch.int32], ids=str)
def test_clamp_with_bounds_beyond_the_dtype(dtype):
    """Whether such a bound wraps round, is ignored or is refused depends on the release."""

    def outcome(device, method, *bounds):
        try:
            return getattr(torch.tensor([0, 1, 5, 100], dtype=dtype, device=device), method)(*bounds).tolist()
        except RuntimeError:
            return "refused"

    values = (-(2**40), -300, -3, 3, 300, 2**40)
    calls = [(method, value) for method in ("clamp_min", "clamp_max_") for value in values]
    for call in calls + [("clamp", *bounds) for bounds in itertools.product((None, *values), repeat=2)]:
        assert outcome(DEVICE, *call) == outcome("cpu", *call), call
