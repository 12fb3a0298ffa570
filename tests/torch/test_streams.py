"""Streams, events and `torch.accelerator`."""

import functools
import threading
import time

import pytest
import torch

from support import DEVICE

metalops = torch.metalops


def test_torch_accelerator_is_this_device():
    x = torch.ones(1000, device=torch.accelerator.current_accelerator())
    assert x.device == torch.device("metalops:0")
    assert torch.accelerator.is_available()
    assert torch.accelerator.device_count() == metalops.device_count()
    assert torch.accelerator.current_device_index() == 0
    assert torch.accelerator.memory_allocated() == metalops.memory_allocated() >= 4000
    assert torch.accelerator.current_stream() == metalops.current_stream()
    torch.accelerator.synchronize()


@pytest.mark.parametrize("new", [metalops.Stream, torch.Stream])
def test_a_stream_is_current_inside_its_context_and_on_its_thread_alone(new):
    default, outer, inner, elsewhere = metalops.current_stream(), new(), new(), []
    assert len({default, outer, inner}) == 3
    with metalops.stream(outer):
        with inner, metalops.stream(None):
            assert metalops.current_stream() == inner
        assert metalops.current_stream() == outer
        thread = threading.Thread(target=lambda: elsewhere.append(metalops.current_stream()))
        thread.start()
        thread.join()
    assert elsewhere == [default] == [metalops.current_stream()]
    assert isinstance(default, metalops.Stream)


def test_work_on_a_side_stream_and_its_gradient():
    x, side = torch.arange(5.0, device=DEVICE, requires_grad=True), metalops.Stream(priority=-1)
    side.wait_stream(metalops.current_stream())
    with metalops.stream(side):
        y = x * x
        x.record_stream(side)
    metalops.current_stream().wait_event(side.record_event())
    (y + x).sum().backward()
    side.synchronize()
    assert x.grad.tolist() == [1, 3, 5, 7, 9]
    assert side.query()


@pytest.mark.parametrize("new", [metalops.Event, torch.Event, functools.partial(metalops.Event, blocking=True)])
def test_events_measure_milliseconds(new):
    start, end = new(enable_timing=True), new(enable_timing=True)
    assert isinstance(start, metalops.Event)
    assert start.query()
    before = time.perf_counter()
    start.record()
    start.synchronize()
    time.sleep(0.05)
    end.record()
    end.synchronize()
    assert end.query()
    assert 50 <= start.elapsed_time(end) <= (time.perf_counter() - before) * 1000


def test_events_outlast_the_timestamp_slots():
    events = [metalops.Event(enable_timing=True) for _ in range(4200)]
    for event in events:
        event.record()
    events[-1].synchronize()
    times = [events[0].elapsed_time(event) for event in events[::100]]
    assert times == sorted(times)
    assert times[-1] > 0


def test_bad_events_and_streams_are_refused():
    timed, untimed = metalops.Event(enable_timing=True), metalops.Event()
    with pytest.raises(ValueError, match="recorded"):
        timed.elapsed_time(timed)
    timed.record()
    untimed.record()
    metalops.synchronize()
    with pytest.raises(ValueError, match="enable_timing"):
        timed.elapsed_time(untimed)
    with pytest.raises(NotImplementedError, match="between processes"):
        metalops.Event(interprocess=True)
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        metalops.Stream(99)
    with pytest.raises(ValueError, match="metalops device"):
        metalops.Stream("cpu")
