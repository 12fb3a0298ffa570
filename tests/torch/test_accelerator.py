"""What `torch.accelerator` asks of a device: graphs, capabilities and the host cache."""

import pytest
import torch

from support import DEVICE, output_of
from torch_metalops import _C

HAS_GRAPH = pytest.mark.skipif(not hasattr(torch.accelerator, "Graph"), reason="it came in torch 2.12")


@HAS_GRAPH
@pytest.mark.parametrize("keep_graph", [False, True])
def test_a_graph_replays_and_captures_again_after_a_reset(keep_graph):
    x, graph = torch.zeros(4, device=DEVICE), torch.accelerator.Graph(keep_graph)
    with torch.Stream() as stream, graph:
        assert stream.is_capturing()
        y = x.add_(1) * 2
    assert not stream.is_capturing()
    assert not x.any()
    graph.instantiate()
    graph.replay()
    graph.replay()
    assert y.tolist() == [4] * 4
    graph.reset()
    with graph:
        x.neg_()
    graph.replay()
    assert x.tolist() == [-2] * 4


@HAS_GRAPH
def test_a_graph_trains_as_eager_steps_do():
    def trained(captured):
        weight = torch.linspace(-1, 1, 8, device=DEVICE).requires_grad_()
        optimizer = torch.optim.Adam([weight], lr=0.1, capturable=True)

        def step():
            optimizer.zero_grad()
            (weight * weight).sum().backward()
            optimizer.step()

        step()
        if captured:
            with (graph := torch.accelerator.Graph()):
                step()
        for _ in range(3):
            graph.replay() if captured else step()
        return weight.tolist()

    assert trained(True) == trained(False)


@HAS_GRAPH
def test_graphs_share_a_pool_only_when_asked():
    def capture(pool=None):
        with (graph := torch.accelerator.Graph(pool=pool)):
            return graph, torch.empty(8, device=DEVICE).data_ptr()

    first, address = capture()
    second, shared = capture(first.pool())
    third, apart = capture()
    assert first.pool() == second.pool() != third.pool()
    assert address == shared != apart


@HAS_GRAPH
def test_a_misused_graph_says_so():
    graph = torch.accelerator.Graph()
    for method in (graph.replay, graph.capture_end, graph.instantiate, graph.pool):
        with pytest.raises(RuntimeError, match="captured nothing"):
            method()
    with pytest.raises(RuntimeError, match="while a graph is being captured"), graph:
        torch.ones(1, device=DEVICE).item()
    with pytest.raises(RuntimeError, match="call reset"):
        graph.capture_begin()
    with pytest.raises(NotImplementedError, match="cannot dump"):
        graph.debug_dump("unwritten")
    assert torch.ones(1, device=DEVICE).item() == 1


def test_our_own_graph_takes_an_optimizer_that_is_not_capturable():
    weight = torch.ones(4, device=DEVICE, requires_grad=True)
    weight.grad = torch.ones_like(weight)
    optimizer, graph = torch.optim.Adam([weight], lr=0.25, fused=True), torch.metalops.Graph()
    optimizer.step()
    with torch.metalops.graph(graph):
        optimizer.step()
    graph.replay()
    assert weight.tolist() == pytest.approx([0.5] * 4, abs=1e-4)


@pytest.mark.filterwarnings("ignore:ComplexHalf", "ignore:Casting complex")
def test_each_dtype_in_the_capability_can_be_cast_to_and_from():
    dtypes = torch.accelerator.get_device_capability()["supported_dtypes"]
    assert {torch.bfloat16, torch.uint64, torch.complex32, torch.float8_e5m2} < dtypes
    assert torch.qint8 not in dtypes
    assert (torch.float64 in dtypes) == torch.metalops.get_device_properties()._details["float64"]
    x = torch.arange(2.0, device=DEVICE)
    for dtype in dtypes:
        assert x.to(dtype).float().tolist() == [0, 1], dtype


def test_the_capability_of_a_device_without_float64():
    code = """
        dtypes = torch.accelerator.get_device_capability()["supported_dtypes"]
        print([dtype in dtypes for dtype in (torch.float32, torch.float64, torch.complex128)])
    """
    assert output_of(code=code, _METALOPS_LIMIT_TO_METAL=1) == "[True, False, False]\n"


@pytest.mark.parametrize(
    "name", [name for name in ("empty_cache", "empty_host_cache") if hasattr(torch.accelerator, name)]
)
def test_emptying_gives_back_the_pinned_memory_that_is_not_in_use(name):
    empty, size = getattr(torch.accelerator, name), 40 << 20
    kept = torch.arange(4.0).pin_memory()
    kept.to(DEVICE)
    empty()
    before = _C.testing.pinned_bytes_reserved()
    torch.empty(size, dtype=torch.uint8).pin_memory()  # a factory would take CUDA's, where there is one
    assert _C.testing.pinned_bytes_reserved() >= before + size
    empty()
    assert _C.testing.pinned_bytes_reserved() == before
    assert kept.tolist() == [0, 1, 2, 3]


CAPTURABLE = ["Adam", "AdamW", "Adadelta", "Adamax", "ASGD", "NAdam", "RAdam", "RMSprop", "Rprop"]


@pytest.mark.parametrize("name, how", [*((name, "foreach") for name in CAPTURABLE), ("AdamW", "fused"), ("Adam", "")])
def test_a_capturable_optimizer_steps_in_a_graph(name, how):
    def start(device, **options):
        weight = torch.linspace(-1, 1, 8).to(device).requires_grad_()
        optimizer = getattr(torch.optim, name)([weight], lr=0.1, **options)

        def step():
            weight.grad = weight.detach() * 2 + 0.3
            optimizer.step()

        step()
        return weight, step

    ours, step = start(DEVICE, capturable=True, **{how: True} if how else {"foreach": False})
    with torch.metalops.graph(graph := torch.metalops.Graph()):
        step()
    theirs, step = start("cpu")
    for _ in range(7):
        graph.replay()
        step()
    torch.testing.assert_close(ours.cpu(), theirs, rtol=1e-3, atol=1e-4)
