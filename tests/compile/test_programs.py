"""What programs do around their arithmetic: name the device, checkpoint, use streams, and size tensors by data."""

import pytest
import torch
import torch.nn.functional as F
from torch.utils.checkpoint import checkpoint

from support import DEVICE, assert_same
from support.gradients import with_gradients


def check_compiled(function, *args, **options):
    compiled = with_gradients(torch.compile(function, fullgraph=True, **options))
    assert_same(compiled(*(t.to(DEVICE) for t in args)), with_gradients(function)(*args))


def test_a_device_named_without_its_index():
    def add(x):
        return x + torch.arange(3, device=x.device.type) + torch.ones(3, device=x.device.type)

    check_compiled(add, torch.randn(3))


def test_sizes_that_depend_on_data():
    check_compiled(lambda x: (x[x > 0] * 2).softmax(0), torch.randn(9, 4))


def test_a_check_on_values():
    encode = torch.compile(lambda labels: F.one_hot(labels, 3), fullgraph=True)
    assert encode(torch.tensor([2, 0], device=DEVICE)).tolist() == [[0, 0, 1], [1, 0, 0]]
    with pytest.raises(RuntimeError, match="must be small"):
        torch.compile(lambda x: torch._assert_async(x.max() < 2, "must be small"))(torch.arange(3, device=DEVICE))
        torch.metalops.synchronize()


def test_constant_places_in_a_cat_of_dynamic_size():
    def join(x):
        shifted = x.select_scatter(x[0], 1, 2)
        return torch.cat([x[:2], shifted[2:]])[3] + 1

    check_compiled(join, torch.randn(6, 6), dynamic=True)


def test_an_op_at_a_graph_break_is_not_traced():
    graphs = []
    compiled = torch.compile(lambda x: x.unique(dim=0), backend=lambda graph, _: graphs.append(graph) or graph)
    assert (compiled(torch.ones(3, 2, device=DEVICE)).tolist(), graphs) == ([[1, 1]], [])


def test_attention_in_a_checkpoint():
    def attend(x):
        return F.scaled_dot_product_attention(x * 2, x, x).sin()

    check_compiled(lambda x: checkpoint(attend, x, use_reentrant=False), torch.randn(2, 2, 4, 8))


def test_a_checkpoint_has_the_same_draws_in_both_passes():
    def noisy_cube(x):
        return F.dropout(x * x) * torch.rand_like(x) * x

    x = torch.ones(64, device=DEVICE, requires_grad=True)
    y = torch.compile(lambda x: checkpoint(noisy_cube, x, use_reentrant=False), fullgraph=True)(x)
    y.sum().backward()
    assert 0 < y.count_nonzero() < 64
    torch.testing.assert_close(x.grad, 3 * y)


@pytest.mark.parametrize(("budget", "with_product"), [(0.0, False), (0.0, True), (0.3, True)])
def test_a_memory_budget_has_the_same_draws_in_both_passes(budget, with_product):
    def noisy_cube(x):
        square = (x @ torch.eye(20, device=x.device) if with_product else x) * x
        return F.dropout(square) * torch.rand_like(x) * x

    x = torch.ones(30, 20, device=DEVICE, requires_grad=True)
    with torch._functorch.config.patch(activation_memory_budget=budget):
        y = torch.compile(noisy_cube, fullgraph=True)(x)
        y.sum().backward()
    assert 0 < y.count_nonzero() < 600
    torch.testing.assert_close(x.grad, 3 * y)


def test_a_memory_budget_still_saves_memory_beside_dropout():
    def held(budget):
        torch.compiler.reset()
        x = torch.ones(64, 64, device=DEVICE, requires_grad=True)
        before = torch.metalops.memory_allocated()
        with torch._functorch.config.patch(activation_memory_budget=budget):
            y = torch.compile(lambda x: F.dropout((((x @ x).sin() @ x).sin() @ x).sin()), fullgraph=True)(x)
        return torch.metalops.memory_allocated() - before - y.nbytes

    assert held(0.0) < held(1.0) / 2


def test_a_side_stream():
    side = torch.Stream(DEVICE)

    def double_later(x):
        with side:
            y = x + 1
        return y * 2

    assert torch.compile(double_later)(torch.ones(2, device=DEVICE)).tolist() == [4, 4]


def test_a_convolution_that_stays_channels_last():
    x = torch.randn(2, 4, 6, 6).contiguous(memory_format=torch.channels_last)
    check_compiled(lambda x, w: F.conv2d(x, w).flatten(1), x, torch.randn(3, 4, 3, 3))


def test_an_unexpected_layout_is_corrected_even_with_inductors_checks_off():
    x = torch.randn(1, 4, 3, 3, 3).contiguous(memory_format=torch.channels_last_3d)
    check_compiled(lambda x: F.adaptive_avg_pool3d(x, 2) + 1, x, options={"size_asserts": False})
