"""Each variant of the norms, forwards and backwards."""

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, assert_same, check, to_device, whole, widened
from support.gradients import weights_like, with_gradients

aten = torch.ops.aten


def channels_last(x):
    return x.contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("shape", [(70, 21), (9, 768), (2, 4100), (2, 16388), (2, 32771)])
def test_layer_norm(shape):
    run = with_gradients(lambda x, weight, bias: F.layer_norm(x, shape[1:], weight, bias))
    check(run, torch.randn(shape) + 3, *torch.randn(2, shape[1]))


@pytest.mark.parametrize("shape", [(70, 21), (9, 768), (2, 32771)])
def test_rms_norm(shape):
    check(with_gradients(lambda x, weight: F.rms_norm(x, shape[1:], weight)), torch.randn(shape), torch.randn(shape[1]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("columns", [21, 768])
@pytest.mark.parametrize("bias", [False, True])
def test_parameter_gradients_of_many_rows_are_summed_on_the_way(columns, bias, dtype):
    """Whole numbers and given statistics make those sums exact."""

    def gradients(grad, x, mean, weight):
        statistics = mean.float(), torch.full_like(mean, 0.5, dtype=torch.float32)
        parameter = weight.float()
        return aten.native_layer_norm_backward(
            grad, x, [columns], *statistics, parameter, parameter, [True, True, bias]
        )

    units = torch.metalops.get_device_properties().multi_processor_count
    for rows in 3, 2048 * units * 24 // columns + 1:
        operands = *whole(2, rows, columns, dtype=dtype), whole(rows, 1), whole(columns)
        got = gradients(*to_device(operands))
        grad, x, mean, _ = (t.float() for t in operands)
        assert got[1].cpu().equal((grad * (x - mean) / 2).sum(0))
        assert not bias or got[2].cpu().equal(grad.sum(0))
        assert_same(got[0][-3:], gradients(*to_device([*(t[-3:] for t in operands[:3]), operands[3]]))[0].cpu())


def test_rows_without_parameters_and_with_unaligned_ones():
    x = torch.randn(9, 768)
    check(with_gradients(lambda x: F.layer_norm(x, [768]) + F.rms_norm(x, [768])), x)
    check(lambda x, weight: F.layer_norm(x, [768], weight[1:]), x, torch.randn(769))


IMAGE_NORMS = {
    "training": lambda x, weight, bias: F.batch_norm(x, None, None, weight, bias, training=True),
    "evaluation": lambda x, weight, bias: F.batch_norm(x, bias.detach(), weight.detach().abs() + 1, weight, bias),
    "group": lambda x, weight, bias: F.group_norm(x, 2, weight, bias),
}


# Planes that end inside a pack, planes shorter than one, and channels that do and don't fill packs.
@pytest.mark.parametrize(
    ("shape", "last"), [((3, 6, 7, 7), False), ((5, 6, 3, 1), False), ((3, 8, 7, 7), True), ((3, 6, 3, 3), True)]
)
@pytest.mark.parametrize("name", IMAGE_NORMS)
def test_image_norms(name, shape, last):
    x, parameters = torch.randn(shape) + 3, torch.randn(2, shape[1])
    x = channels_last(x) if last else x
    check(with_gradients(IMAGE_NORMS[name]), x, *parameters)
    assert IMAGE_NORMS[name](*to_device([x, *parameters])).stride() == x.stride()


@pytest.mark.parametrize(
    ("norm", "x"),
    [
        (lambda x, weight, bias: F.layer_norm(x, [16], weight, bias), torch.randn(9, 16)),
        (IMAGE_NORMS["training"], torch.randn(3, 16, 3, 3)),
        (IMAGE_NORMS["evaluation"], channels_last(torch.randn(3, 16, 3, 3))),
    ],
)
def test_half_input_with_float_parameters(norm, x):
    arguments = x.half(), *torch.randn(2, 16)
    got = with_gradients(norm)(*to_device(arguments))
    exact = norm(*(leaves := [t.requires_grad_() for t in widened(arguments)]))
    grads = torch.autograd.grad(exact, leaves, weights_like(exact))
    assert_same(got, [[exact.half()], tuple(grad.to(t.dtype) for grad, t in zip(grads, arguments, strict=True))])


def test_evaluation_is_one_launch():
    module, x = torch.nn.BatchNorm2d(16).half().eval().to(DEVICE), torch.randn(2, 16, 7, 7).half().to(DEVICE)
    before = torch.metalops.dispatch_count()
    module(x)
    assert torch.metalops.dispatch_count() == before + 1


@pytest.mark.parametrize(
    "norm",
    [
        lambda x, w, b, mean, var: F.batch_norm(x, mean, var, w, b, True, 0.3),
        lambda x, w, b, mean, var: F.instance_norm(x, mean, var, w, b, True, 0.3),
        lambda x, w, b, mean, var: aten._native_batch_norm_legit(x, w, b, mean, var, True, 0.3, 1e-5)[0],
        lambda x, w, b, mean, var: aten._native_batch_norm_legit(x, w, b, True, 0.3, 1e-5)[0],
        lambda x, w, b, mean, var: aten._batch_norm_with_update(x, w, b, mean, var, 0.3, 1e-5)[0],
        lambda x, w, b, mean, var: aten._batch_norm_no_update(x, w, b, mean, var, 0.3, 1e-5)[0],
    ],
)
def test_running_statistics(norm):
    def run(x, weight, bias, mean, var):
        return with_gradients(lambda *leaves: norm(*leaves, mean, var))(x, weight, bias), mean, var

    check(run, torch.randn(3, 6, 7, 7), *torch.rand(4, 6) + 0.5)


@pytest.mark.parametrize(
    "norm", [lambda x: F.layer_norm(x, [5]), lambda x: F.rms_norm(x, [5]), lambda x: F.group_norm(x, 2)]
)
def test_second_gradients_and_empty_batches(norm):
    check(with_gradients(norm, order=2), torch.randn(2, 4, 5))
    check(with_gradients(norm), torch.randn(0, 4, 5))


@pytest.mark.parametrize(("dim", "gains"), [(0, (4, 1, 1)), (2, (1, 1, 5))])
def test_weight_norm(dim, gains):
    check(with_gradients(lambda v, g: torch._weight_norm(v, g, dim)), torch.randn(4, 3, 5), torch.randn(gains))


@pytest.mark.parametrize("sizes", [(3, 3), (2, 4)])
def test_joining_the_statistics_of_batches(sizes):
    x, running = torch.randn(6, 3, 5) + 2, torch.rand(2, 3)
    ours, moved = to_device([x, running])
    statistics = map(torch.stack, zip(*(torch.batch_norm_stats(part, 0.1) for part in ours.split(sizes)), strict=True))
    if sizes[0] == sizes[1]:
        joined = torch.batch_norm_gather_stats(ours, *statistics, *moved, 0.3, 0.1, 15)
    else:
        counts = torch.tensor(sizes, device=DEVICE) * 5.0
        joined = torch.batch_norm_gather_stats_with_counts(ours, *statistics, *moved, 0.3, 0.1, counts)
    assert_same((joined, moved), (torch.native_batch_norm(x, None, None, *running, True, 0.3, 0.1)[1:], running))


def test_running_statistics_with_gaps():
    def updated(x, running):
        running = running.clone()
        return F.batch_norm(x, running[:, 0], running[:, 1], training=True), running

    check(updated, torch.randn(4, 3, 5), torch.rand(3, 2))
