"""Each ends in the right answer or a clear error."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from support import DEVICE, output_of, run_python

MIB = 1 << 20


@pytest.fixture
def room_for_64_mib():
    torch.metalops.empty_cache()
    _, total = torch.metalops.mem_get_info()
    torch.metalops.set_per_process_memory_fraction((torch.metalops.memory_reserved() + 64 * MIB) / total)
    yield
    torch.metalops.set_per_process_memory_fraction(1.0)


@pytest.mark.usefixtures("room_for_64_mib")
def test_memory_runs_out_in_the_middle_of_a_model():
    model = torch.nn.Sequential(*(torch.nn.Sigmoid() for _ in range(100)))
    x = torch.zeros(MIB, device=DEVICE, requires_grad=True)
    with pytest.raises(torch.OutOfMemoryError, match="this process is limited to"):
        model(x)
    assert not x.any()
    assert model[:1](x).eq(0.5).all()


@pytest.mark.usefixtures("room_for_64_mib")
def test_the_cache_is_released_before_memory_runs_out():
    retries = torch.metalops.memory_stats()["num_alloc_retries"]
    torch.ones(40 * MIB, dtype=torch.uint8, device=DEVICE)
    assert torch.ones(50 * MIB, dtype=torch.uint8, device=DEVICE)[-1].item() == 1
    assert torch.metalops.memory_stats()["num_alloc_retries"] == retries + 1


def test_a_bad_fraction_is_refused():
    with pytest.raises(TypeError, match="float"):
        torch.metalops.set_per_process_memory_fraction(1)
    with pytest.raises(ValueError, match="Allowed range"):
        torch.metalops.set_per_process_memory_fraction(1.5)


def test_tensors_freed_under_their_work_and_their_buffers_given_back():
    results = []
    for step in range(6):
        results.append((torch.full((3 * MIB,), step, device=DEVICE) + 1)[-5:].clone())
        if step % 2:
            torch.metalops.empty_cache()
    assert [result.tolist() for result in results] == [[step + 1] * 5 for step in range(6)]


def test_eight_threads_and_autograds():
    def work(number):
        x = torch.full((1000,), float(number)).pin_memory().to(DEVICE, non_blocking=True).requires_grad_()
        for step in range(1, 41):
            with torch.metalops.stream(torch.metalops.Stream() if number % 2 else None):
                (x * x).sum().backward()
                assert x.grad[step].item() == 2 * number * step
            if step % 20 == 0:
                torch.metalops.empty_cache()
        return x.grad.cpu()

    with ThreadPoolExecutor(8) as pool:
        assert all(grad.eq(80 * number).all() for number, grad in enumerate(pool.map(work, range(8))))


def long_work(seconds=1):
    """Queues about that much, in a few launches. Returns the result's tensor and its value."""
    for side in (round(128 * 1.4**power) for power in range(20)):
        square = torch.ones(side, side, device=DEVICE)
        start, end = (torch.metalops.Event(enable_timing=True) for _ in range(2))
        (square @ square).sum().item()
        start.record()
        square @ square
        end.record()
        end.synchronize()
        if start.elapsed_time(end) > 1000 * seconds / 16:
            break
    for _ in range(16):
        x = (square @ square)[0]
    return x, side


@pytest.fixture
def ctrl_c_raises():
    """A shell's background job starts with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_raises")
@pytest.mark.parametrize("wait", [lambda _: torch.metalops.synchronize(), torch.Tensor.cpu], ids=["synchronize", "cpu"])
def test_ctrl_c_ends_a_long_wait(wait):
    result, want = long_work()
    done = torch.metalops.current_stream().record_event()
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        wait(result)
    assert not done.query()
    assert result.eq(want).all()


def test_exit_with_work_in_flight():
    code = """
        x = torch.ones(1 << 22, device="metalops")
        for _ in range(100):
            x.add_(1)
        kept = torch.empty(x.shape).pin_memory().copy_(x, non_blocking=True)
        x.add_(1)  # recorded, and not yet submitted
    """
    finished = run_python(code=code)
    assert (finished.returncode, finished.stderr) == (0, "")


@pytest.mark.parametrize("last", ["pass", "torch_metalops._C.testing.lose_device_after(0)"], ids=["working", "lost"])
def test_exit_while_autograd_is_still_freeing_a_pass(last):
    """Now and then autograd's thread is the one to free a pass's context. This program ends while it does."""
    code = f"""
        import contextvars, threading, time
        torch_metalops._C.testing.make_devices_losable()
        late = threading.Event()
        class SlowToFree:
            def __del__(self):
                if threading.current_thread() is not threading.main_thread():
                    late.set()
                    for _ in range(300):
                        time.sleep(0.001)
        x = torch.ones(2, device="metalops", requires_grad=True)
        def train():
            contextvars.ContextVar("held").set(SlowToFree())
            x.neg().backward(x)
        deadline = time.monotonic() + 5
        while not late.wait(0.001) and time.monotonic() < deadline:
            contextvars.Context().run(train)
        torch.metalops.synchronize()
        {last}
    """
    finished = run_python(code=code)
    assert finished.returncode == 0, finished.stderr


def test_a_lost_device_gives_errors_and_never_numbers():
    """Each child loses its device at another call to the GPU interface, until one gets through."""
    code = """
        import itertools, os, sys
        torch_metalops._C.testing.make_devices_losable()
        def program():
            x = torch.ones(8, requires_grad=True).pin_memory().to("metalops").detach().requires_grad_()
            x.neg().backward(x)
            torch.metalops.Event(enable_timing=True).record()
            return x.grad.tolist()
        def child(calls):
            kept = torch.ones(8, device="metalops")
            torch_metalops._C.testing.lose_device_after(calls)
            try:
                return program() != [-1] * 8
            except RuntimeError as error:
                assert "device was lost" in str(error), error
            for use in (kept.cpu, kept.neg, torch.metalops.synchronize):
                try:
                    print("went on to give", use())
                except RuntimeError as error:
                    assert "Restart the process" in str(error), error
            return 7
        for calls in itertools.count():
            if not os.fork():
                os._exit(child(calls))
            if (status := os.waitstatus_to_exitcode(os.wait()[1])) != 7:
                break
        print(status, calls > 8)
        child(3)  # and this one exits as usual
    """
    assert output_of(code=code) == "0 True\n"


@pytest.mark.parametrize("op", [torch.sum, torch.argmax, lambda x: x.cumsum(0)[-1], lambda x: x[None].softmax(1)])
def test_more_than_2_to_the_31_elements_is_refused_with_the_limit(op):
    huge = torch.ones(1, device=DEVICE).expand(2**31 + 5)
    with pytest.raises(RuntimeError, match=r"at most 2147483647 elements|in one allocation"):
        op(huge)
