"""Capture and replay."""

import threading

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support import DEVICE
from torch_metalops import _C
from torch_metalops._compile.replay import replayed


def capture(work, pool=None):
    graph = torch.metalops.Graph()
    with torch.metalops.graph(graph, pool):
        result = work()
    return graph, result


def full(value, count=4):
    return torch.full((count,), float(value), device=DEVICE)


def test_capture_runs_nothing_and_replays_keep_their_place_in_the_stream():
    x = full(1)
    graph, y = capture(lambda: (x.add_(1) * 2).clone())
    assert x.tolist() == [1] * 4
    seen = []
    for _ in range(40):
        x.add_(1)
        graph.replay()
        seen.append(y * 1)
    assert [each[0].item() for each in seen] == [2 * (3 + 2 * i) for i in range(40)]


def test_a_replay_is_one_submission_and_counts_its_kernels():
    x = full(0)
    graph, _ = capture(lambda: [x.add_(1) for _ in range(300)])
    torch.metalops.synchronize()
    before = _C.counters()
    graph.replay()
    after = _C.counters()
    assert [after[name] - before[name] for name in ("submissions", "dispatches")] == [1, 300]
    assert x.tolist() == [300] * 4


def test_an_empty_graph_replays():
    capture(lambda: None)[0].replay()


def test_large_argument_blocks_outlive_the_streams_own():
    ours, others = [full(i) for i in range(3)], [full(0)]
    graph, _ = capture(lambda: torch._foreach_add_(ours, 1))
    for _ in range(600):
        torch._foreach_add_(others, 1)
    graph.replay()
    assert [each[0].item() for each in ours + others] == [1, 2, 3, 600]


def test_a_training_step_is_captured_with_its_backward_pass():
    def train(device):
        weight, x = torch.ones(4, device=device, requires_grad=True), torch.arange(4.0).to(device)
        optimizer = torch.optim.SGD([weight], lr=1 / 32, foreach=False)

        def step():
            optimizer.zero_grad()
            (weight * weight * x).sum().backward()
            optimizer.step()

        step()
        if device == DEVICE:
            step = capture(step)[0].replay
        for _ in range(3):
            step()
        return weight.tolist()

    assert train(DEVICE) == train("cpu")
    assert torch.autograd.is_multithreading_enabled()


@pytest.mark.parametrize("own_generator", [False, True])
def test_replays_draw_what_eager_calls_would(own_generator):
    generator = torch.Generator(DEVICE) if own_generator else None
    seed = generator.manual_seed if own_generator else torch.manual_seed
    rates = full(50)

    def draw():
        return (rates * 1) * 0 + torch.rand(4, device=DEVICE, generator=generator), torch.poisson(rates, generator)

    seed(1)
    expected = [[each.tolist() for each in draw()] for _ in range(4)]
    seed(1)
    graph, drawn = capture(draw)
    for _ in range(2):
        for values in expected[:3]:
            graph.replay()
            assert [each.tolist() for each in drawn] == values
        assert [each.tolist() for each in draw()] == expected[3]
        seed(1)


def test_seeding_between_captured_draws_raises():
    torch.manual_seed(1)
    with pytest.raises(RuntimeError, match="cannot seed"):
        capture(lambda: (torch.rand(4, device=DEVICE), torch.manual_seed(2), torch.rand(4, device=DEVICE)))


def test_a_replay_raises_its_faults():
    x, index = full(1), torch.tensor([0], device=DEVICE)
    graph, _ = capture(lambda: x[index])
    index.copy_(torch.tensor([4]))
    graph.replay()
    with pytest.raises(IndexError):
        torch.metalops.synchronize()


@pytest.mark.parametrize(
    "action",
    [
        lambda x: x[0].item(),
        lambda x: x.cpu(),
        lambda x: x.copy_(torch.zeros(4)),
        lambda x: torch.metalops.synchronize(),
        lambda x: capture(lambda: None),
    ],
)
def test_what_cannot_be_captured_raises_and_leaves_the_device_usable(action):
    x, graph = full(1), torch.metalops.Graph()
    with pytest.raises(RuntimeError, match="being captured"), torch.metalops.graph(graph):
        x.add_(1)
        action(x)
    assert x.add_(1).tolist() == [2] * 4
    with torch.metalops.graph(graph):
        x.add_(1)
    graph.replay()
    assert x.tolist() == [3] * 4


def test_calls_out_of_order_raise():
    graph = torch.metalops.Graph()
    for method in (graph.replay, graph.capture_end, graph.pool):
        with pytest.raises(RuntimeError, match="captured nothing"):
            method()
    graph.capture_begin()
    with pytest.raises(RuntimeError, match="before it is replayed"):
        graph.replay()
    graph.capture_end()
    with pytest.raises(RuntimeError, match="not being captured"):
        graph.capture_end()
    with pytest.raises(RuntimeError, match="reset"):
        graph.capture_begin()
    with pytest.raises(RuntimeError, match="cannot replay"):
        capture(graph.replay)


def test_other_threads_work_as_usual_during_a_capture():
    seen = []
    thread = threading.Thread(target=lambda: seen.append(full(1).add_(1).tolist()))
    capture(lambda: (thread.start(), thread.join()))
    assert seen == [[2] * 4]


@pytest.mark.parametrize("freed_during_capture", [False, True])
def test_a_graph_holds_all_the_memory_that_it_touches(freed_during_capture):
    count = 1 << 19
    torch.metalops.empty_cache()
    reserved = torch.metalops.memory_reserved()
    inputs = [full(1, count)]
    graph, y = capture(lambda: (inputs.pop() if freed_during_capture else inputs[0]) * 2 * 2)
    inputs.clear()
    torch.metalops.empty_cache()
    others = [full(7, count) for _ in range(4)]
    graph.replay()
    graph.reset()
    others += [full(7, count) for _ in range(4)]
    assert y.cpu().unique().tolist() == [4]
    assert all(other.cpu().eq(7).all() for other in others)
    del y, others
    torch.metalops.empty_cache()
    assert torch.metalops.memory_reserved() <= reserved


def test_graphs_share_a_pool_only_when_asked():
    x = full(1)
    first, scratch = capture(lambda: (x * 2).data_ptr())
    assert capture(lambda: (x * 2).data_ptr())[1] != scratch
    second, shared = capture(lambda: (x * 2).data_ptr(), first.pool())
    assert shared == scratch
    first.reset()
    torch.metalops.empty_cache()
    second.replay()


class Replayed:
    """Counts how often the function itself runs."""

    def __init__(self, function):
        self.runs = 0

        def boxed(args):
            self.runs += 1
            return function(*args)

        self.wrapped = replayed(boxed)

    def __call__(self, *args):
        return self.wrapped(list(args))


def test_replayed_results_are_never_overwritten():
    weight = torch.nn.Parameter(full(2), requires_grad=False)
    function = Replayed(lambda weight, x, scale: (weight * x * scale, None, scale))
    calls = [(value, count, scale) for value in range(5) for count, scale in ((4, 1), (1, 1), (4, 3))]
    results = [function(weight, full(value, count), scale) for value, count, scale in calls]
    assert [(y.tolist(), *rest) for y, *rest in results] == [
        ([2 * v * scale] * 4, None, scale) for v, _, scale in calls
    ]
    assert function.runs == 3 * 2


def test_replayed_copies_an_input_only_once_it_has_moved():
    function, x = Replayed(lambda x: [x * 2]), full(1)
    assert [function(x.add_(1))[0][0].item() for _ in range(4)] == [4, 6, 8, 10]
    assert function.runs == 2
    assert [function(full(value))[0][0].item() for value in range(4)] == [0, 2, 4, 6]
    assert (function.runs, x[0].item()) == (3, 5)


def test_replayed_mutates_inputs_in_place():
    function, caches = Replayed(lambda cache, x: [cache.add_(x) * 2]), [full(0), full(100)]
    for _ in range(5):
        for cache in caches:
            function(cache, full(1))
    runs = function.runs
    assert [function(cache, full(1))[0][0].item() for cache in caches] == [12, 212]
    assert (function.runs, [cache[0].item() for cache in caches]) == (runs, [6, 106])
    for value in range(4):
        function(fresh := full(value), full(1))
        assert fresh[0].item() == value + 1


def test_replayed_keeps_strides_and_aliases():
    function = Replayed(lambda x: (x[1:], y := x * 2, y[1:], y[:0]))
    for start in range(4):
        x = torch.arange(16.0).to(DEVICE)[start::2][:3].expand(2, 3)
        view, y, tail, empty = function(x)
        assert (view.data_ptr(), view.stride()) == (x.data_ptr(), (0, 2))
        assert (y.tolist(), tail.data_ptr(), empty.shape) == ((x.cpu() * 2).tolist(), y[1:].data_ptr(), (0, 3))
    assert function.runs == 2


def test_replayed_calls_what_it_cannot_capture():
    reads, on_host = Replayed(lambda x: [x.add_(1) * x[0].item()]), Replayed(lambda x, scale: [x * scale])
    x = full(0)
    assert [reads(x)[0][0].item() for _ in range(4)] == [1, 4, 9, 16]
    assert [on_host(x, torch.tensor(float(scale)))[0][0].item() for scale in range(4)] == [0, 4, 8, 12]


def test_replayed_joins_an_outer_capture():
    function, x = Replayed(lambda x: [x * 2]), full(1)
    for _ in range(3):
        function(x)
    graph, (y,) = capture(lambda: function(x))
    x.add_(1)
    graph.replay()
    assert y.tolist() == [4] * 4


def abandon(work):
    with pytest.raises(RuntimeError, match="while a graph is being captured"):
        capture(lambda: (work(), full(0).sum().item()))


@pytest.mark.parametrize("grow", [lambda x: x.resize_(100_000), lambda x: x.untyped_storage().resize_(400_000)])
def test_a_tensor_resized_in_an_abandoned_capture_keeps_its_values(grow):
    x = full(7)
    abandon(lambda: grow(x))
    assert x[:4].tolist() == [7] * 4


def test_a_resize_is_replayed_too():
    x = full(1)
    graph, y = capture(lambda: x.add_(1).resize_(100_000)[:4] * 1)
    graph.replay()
    assert y.tolist() == [2] * 4


def test_autocast_forgets_the_weights_of_an_abandoned_capture():
    weight, x = torch.full((4, 4), 3.0, device=DEVICE, requires_grad=True), full(1).view(1, 4)
    with torch.autocast(DEVICE, torch.float16):
        abandon(lambda: x @ weight)
        assert (x @ weight).tolist() == [[12] * 4]


def test_a_capture_that_outlives_its_thread_takes_no_other_threads_work():
    graph, seen = torch.metalops.Graph(), []
    for work in (graph.capture_begin, lambda: seen.append(full(5).tolist())):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    del graph, work
    assert seen == [[5] * 4]


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 3), max_size=40))
def test_commands_that_move_ahead_keep_their_dependencies(program):
    def run(rows):
        for to, a, b in program:
            rows[to].copy_(rows[a] * 3 - rows[b].roll(1))

    want = torch.randint(9, (6, 300))
    ours = want.to(DEVICE)
    with torch.metalops.graph(graph := torch.metalops.Graph()):
        run(ours)
    graph.replay()
    run(want)
    assert ours.cpu().equal(want)
