"""Random numbers from a key must be the CPU's own."""

import pytest
import torch

from support import DEVICE, check, check_exact
from torch_metalops._compat import at_least

pytestmark = pytest.mark.skipif(not at_least("2.14"), reason="the CPU has these from torch 2.14")
HAS_RANDINT = pytest.mark.skipif(not at_least("2.15"), reason="it came in torch 2.15")
aten = torch.ops.aten
# Its offset wraps round.
KEY = torch.tensor([2**63 + 5, 2**64 - 2], dtype=torch.uint64)


def each_batch_of_keys():
    """For an output of shape (3, 2, 7): one key, and keys along each dimension."""
    keys = aten._philox_key_split(KEY, 7)
    return [KEY, keys[:3, None, None], keys[None, :2, None], keys[None, None], keys[:6].view(3, 2, 1, 2)]


def test_keys_split_and_fold():
    keys = aten._philox_key_split(KEY, 300)
    for key in (KEY, keys, keys.view(3, 100, 2)[:, ::7], keys[:0]):
        check_exact(lambda key: (aten._philox_key_split(key, 5), aten._philox_key_fold_in(key, -3)), key)
    check_exact(aten._philox_key_fold_in, keys, torch.tensor([2**64 - 9], dtype=torch.uint64))


@pytest.mark.parametrize("name", ["_philox_uniform_", "_philox_normal_"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64], ids=str)
def test_real_numbers(name, dtype):
    for key in each_batch_of_keys():
        check(getattr(aten, name), torch.zeros(7, 2, 3, dtype=dtype).permute(2, 1, 0), key, -1.25, 2.5)
    for shape in ((), (0, 3)):
        check(getattr(aten, name), torch.zeros(shape, dtype=dtype), KEY)


@pytest.mark.skipif(not at_least("2.16"), reason="they came in torch 2.16")
def test_bounds_that_are_tensors():
    check(aten._philox_uniform_, torch.zeros(3, 7), KEY, torch.rand(3, 1), torch.rand(7) + 2)


@HAS_RANDINT
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        (torch.int8, None, None),
        (torch.int8, -3, None),
        (torch.int32, None, None),
        (torch.int32, -3, 1000),
        (torch.uint32, 0, 2**31),
        (torch.int64, None, None),
        (torch.int64, 0, 2**63 - 7),
        (torch.int64, -(2**62), 2**63 - 7),
        (torch.uint64, 5, None),
    ],
    ids=str,
)
def test_integers(dtype, low, high):
    for key in each_batch_of_keys():
        check_exact(aten._philox_randint_, torch.zeros(3, 2, 7, dtype=dtype), key, low, high)


@HAS_RANDINT
@pytest.mark.parametrize(("low", "high", "cause"), [(5, 5, "empty"), (0, 2**28 + 1, "too large")])
def test_a_bad_range_is_refused(low, high, cause):
    with pytest.raises(RuntimeError, match=cause):
        aten._philox_randint_(torch.zeros(3, dtype=torch.int32, device=DEVICE), KEY.to(DEVICE), low, high)


def test_a_bad_key_is_refused():
    key, out = KEY.to(DEVICE), torch.zeros(3, device=DEVICE)
    for bad, cause in (key[:1], "shape"), (key.view(torch.int64), "uint64"), (key.expand(2, 2), "broadcast"):
        with pytest.raises(RuntimeError, match=cause):
            aten._philox_normal_(out, bad)
    with pytest.raises(RuntimeError, match="positive"):
        aten._philox_key_split(key, 0)
