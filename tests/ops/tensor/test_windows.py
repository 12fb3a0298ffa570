"""Pads, triangles, unfolds and cat, whose kernels cut rows into aligned chunks."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import assume, given
from hypothesis import strategies as st

from support import DEVICE, check_exact, whole
from torch_metalops import _C

DTYPES = st.sampled_from([torch.float16, torch.float32])
COLUMNS = st.integers(1, 70)


@given(DTYPES, COLUMNS, st.integers(-9, 40), st.integers(-9, 40), st.sampled_from(["constant", "reflect", "replicate"]))
def test_pad(dtype, columns, before, after, mode):
    assume(columns + min(before, 0) + min(after, 0) > 0 and (mode != "reflect" or max(before, after) < columns))
    check_exact(lambda t: F.pad(t[..., 1:], (before, after), mode), torch.randn(2, 3, columns + 1).to(dtype))


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
def test_pad_keeps_channels_last(mode):
    x = torch.randn(2, 12, 5, 6).contiguous(memory_format=torch.channels_last)
    check_exact(lambda t: F.pad(t, (2, 1, 0, 3), mode), x)
    if mode == "constant":
        assert F.pad(x.to(DEVICE), (1, 1)).stride() == F.pad(x, (1, 1)).stride()


@given(DTYPES, st.integers(1, 40), COLUMNS, st.integers(-45, 75), st.sampled_from([torch.Tensor.triu_, torch.tril]))
def test_triangle(dtype, rows, columns, diagonal, op):
    check_exact(lambda t: op(t, diagonal), torch.randn(2, rows, columns).to(dtype))


@given(DTYPES, st.integers(9, 60), *[st.tuples(*[st.integers(1, 3)] * 2)] * 3, st.tuples(*[st.integers(0, 9)] * 2))
def test_unfold_and_fold(dtype, width, kernel, dilation, stride, padding):
    def there_and_back(t):
        blocks = F.unfold(t, kernel, dilation, padding, stride)
        return blocks, F.fold(blocks, t.shape[2:], kernel, dilation, padding, stride)

    check_exact(there_and_back, whole(2, 2, 7, width, dtype=dtype))


@given(DTYPES, st.lists(COLUMNS, min_size=1, max_size=5))
def test_cat(dtype, widths):
    check_exact(lambda *parts: torch.cat(parts, 1), *(torch.randn(3, width).to(dtype) for width in widths))


def test_the_parts_of_a_cat_are_not_kept_apart_by_barriers():
    parts = [torch.ones(64, 64, device=DEVICE)] * 8
    before = _C.counters()["barriers"]
    torch.cat(parts, 1)
    assert _C.counters()["barriers"] - before <= 2
