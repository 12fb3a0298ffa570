"""Ordering, batching and staging."""

import threading

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support import DEVICE, check_exact
from torch_metalops import _C


def counted(name, action):
    before = _C.counters()[name]
    action()
    return _C.counters()[name] - before


@pytest.fixture
def tensors():
    """Three tensors, with no access to them left to guard."""
    made = [torch.ones(256, device=DEVICE) for _ in range(4)]
    made[3].neg_().neg_()
    return made[:3]


def test_independent_launches_have_no_barrier(tensors):
    a, b, c = tensors
    assert counted("barriers", lambda: (torch.neg(a, out=b), torch.neg(a[:128], out=c[:128]), c[128:].neg_())) == 0


@pytest.mark.parametrize(
    "second",
    [lambda a, b, c: torch.neg(b, out=c), lambda a, b, c: torch.neg(c, out=a), lambda a, b, c: b[255:].fill_(0)],
    ids=["read after write", "write after read", "write after write"],
)
def test_each_hazard_has_one_barrier(tensors, second):
    torch.neg(tensors[0], out=tensors[1])
    assert counted("barriers", lambda: second(*tensors)) == 1


def test_small_launches_are_batched(tensors):
    assert counted("submissions", lambda: [tensors[0].add_(1) for _ in range(1000)]) <= 50
    assert tensors[0].cpu().eq(1001).all()


@given(
    st.lists(st.tuples(st.sampled_from(["add", "upload", "clone"]), st.integers(0, 3), st.integers(0, 3)), max_size=40)
)
def test_any_program_keeps_its_order(program):
    def run(memory):
        for step, (action, to, source) in enumerate(program):
            target = memory[to, step : step + 4096]
            if action == "add":
                target.add_(memory[(to + 1 + source % 3) % 4, :4096])
            elif action == "upload":
                target.copy_(torch.full((4096,), step))
            else:
                target.copy_(memory[source, 7:4103].clone())
        return memory

    check_exact(run, torch.randint(9, (4, 4200)))


def test_transfers_larger_than_the_staging_buffer():
    x = torch.arange(20_000_003, dtype=torch.int32)
    assert x.to(DEVICE).cpu().equal(x)


def test_a_source_may_change_as_soon_as_it_is_uploaded():
    source, copies = torch.empty(300_000), []
    for step in range(60):
        copies.append(source.fill_(step).to(DEVICE, non_blocking=True))
    assert all(copy.cpu().eq(step).all() for step, copy in enumerate(copies))


def test_large_argument_blocks_survive_the_ring_wrapping():
    total, ones = torch.zeros([2] * 10, device=DEVICE), torch.ones([2] * 10, device=DEVICE)
    for step in range(9000):
        total.add_(ones.permute(*range(9, -1, -1)), alpha=step % 7)
    assert total.cpu().eq(sum(step % 7 for step in range(9000))).all()


def test_threads_share_the_stream():
    results = {}

    def work(number):
        x = torch.zeros(1000, device=DEVICE)
        for _ in range(200):
            x = x + number
        results[number] = x.cpu()

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(results[number].eq(200 * number).all() for number in range(4))
