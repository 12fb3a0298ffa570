import warnings

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support import DEVICE, check_exact
from torch_metalops import _manifest
from torch_metalops._cli.selftest.samples import LAYOUTS, lay_out

FLOAT8 = [torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e4m3fnuz, torch.float8_e5m2fnuz]
DTYPES = [getattr(torch, name) for name in _manifest.EVERY_DTYPE]


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_every_cast(source):
    values = torch.cat([torch.rand(58, dtype=torch.float64) * 120, torch.tensor([0, 0.5, 1, 1.5, 2.5, 127])])
    if source.is_signed and not (source.is_floating_point or source.is_complex):
        values = torch.randint(-(2**62), 2**62, (64,)) >> torch.arange(64)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Casting complex values to real")
        for target in DTYPES:
            check_exact(lambda t, target=target: t.to(target), values.to(source))


@pytest.mark.parametrize("narrow", [torch.float16, torch.bfloat16, *FLOAT8], ids=str)
def test_narrow_floats_round_trip_every_value_and_tie(narrow):
    bits = torch.arange(256**narrow.itemsize).to(torch.int16 if narrow.itemsize == 2 else torch.uint8)
    check_exact(lambda t: t.view(narrow).float(), bits)
    exact = bits.view(narrow).float().sort().values.double()
    ties = ((exact[1:] + exact[:-1]) / 2).float()
    near = torch.cat(
        [
            ties,
            ties * (1 + 2**-23),
            ties * (1 - 2**-23),
            exact.float(),
            exact.float() * 1.01,
            torch.tensor([1e30, torch.inf]),
        ]
    )
    check_exact(lambda t: t.to(narrow).float(), near)


def test_moves_keep_every_bit():
    bits = torch.tensor([1, 0x007FFFFF, 0x7F800001, -1, -(2**31)], dtype=torch.int32).repeat(1000).view(50, 100)
    moves = (
        torch.clone,
        lambda t: t.t().contiguous(),
        lambda t: torch.cat([t, t], 1),
        torch.triu,
        lambda t: t[:, ::3].clone(),
    )
    for move in moves:
        check_exact(lambda t, move=move: move(t.view(torch.float32)).view(torch.int32), bits)


@pytest.mark.parametrize("here", LAYOUTS)
@pytest.mark.parametrize("there", LAYOUTS)
def test_transfers_between_any_layouts_and_dtypes(here, there):
    x = torch.randn(5, 37)
    for dtype in (torch.float32, torch.float64):
        for source, target in (("cpu", DEVICE), (DEVICE, "cpu")):
            view, storage = lay_out(torch.zeros(5, 37, dtype=dtype), there, target)
            want_view, want = lay_out(torch.zeros(5, 37, dtype=dtype), there, "cpu")
            view.copy_(lay_out(x, here, source)[0])
            want_view.copy_(x)
            assert storage.cpu().equal(want)


def test_transfers_broadcast_and_do_not_block_wrongly():
    assert torch.empty(3, 4, device=DEVICE).copy_(torch.arange(4)).tolist() == [[0, 1, 2, 3]] * 3
    assert torch.empty(2, 2).copy_(torch.full((), 7, device=DEVICE)).tolist() == [[7, 7]] * 2
    assert torch.ones(2, device=DEVICE).to("cpu", non_blocking=True).tolist() == [1, 1]


def test_lazy_negation_and_conjugation():
    z = torch.randn(40, dtype=torch.complex64)
    check_exact(lambda t: (t.conj().clone(), t.conj().imag.clone(), t._neg_view().clone(), t.conj().imag + 1), z)
    assert z.conj().to(DEVICE).cpu().equal(z.conj())
    check_exact(lambda t: torch.view_as_complex(t).clone(), torch.randn(5, 2))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.float32, torch.int64], ids=str)
@pytest.mark.parametrize(
    "shape", [(7, 130), (8, 130), (130, 7), (64, 16), (64, 64), (65, 129), (511, 17), (513, 17)], ids=str
)
def test_transposes_on_each_side_of_a_tile(shape, dtype):
    check_exact(lambda t: t.mT.contiguous(), torch.randint(250, (2, *shape)).to(dtype))


@given(
    st.lists(st.sampled_from([1, 3, 8, 21]), min_size=3, max_size=4).flatmap(
        lambda s: st.tuples(st.just(s), st.permutations(range(len(s))))
    )
)
def test_any_permutation(case):
    shape, order = case
    check_exact(lambda t: torch.permute_copy(t, order), torch.randn(shape))


def test_fill_refuses_a_value_that_overflows():
    with pytest.raises(RuntimeError, match="overflow"):
        torch.full((3,), 300, dtype=torch.uint8, device=DEVICE)


def test_item_and_print():
    for dtype in DTYPES:
        assert torch.ones(1, dtype=dtype).to(DEVICE).item() == 1
    assert torch.tensor(2**62 + 1).to(DEVICE).item() == 2**62 + 1
    for x in (torch.tensor([1.5, -2, torch.nan]), torch.arange(3), torch.randn(60, 60), torch.ones(2).half()):
        shown = repr(x.to(DEVICE))
        assert "device='metalops:0'" in shown
        assert "".join(shown.split()).replace(",device='metalops:0'", "") == "".join(repr(x).split())
