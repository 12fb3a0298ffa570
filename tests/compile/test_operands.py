"""Operands that Inductor by itself misreads or refuses. The numbers are exact."""

import pytest
import torch

from support import DEVICE, assert_same, whole
from support.gradients import with_gradients


def check_compiled(function, *inputs, prepare=lambda x: x, **options):
    """Each input is one call. `prepare` makes a view of it outside the graph. Inputs are compared afterwards too."""
    compiled = torch.compile(function, fullgraph=True, **options)
    for x in inputs:
        ours = x.to(DEVICE)
        assert_same((compiled(prepare(ours)), ours), (function(prepare(x)), x), rtol=0, atol=0)


def complex_matrix():
    return torch.complex(whole(4, 4), whole(4, 4))


def test_bits_inside_a_graph():
    def signs(z):
        flipped = z.conj().imag
        views = flipped.t()[1:] * 2, flipped.split(2)[1].sum(0), z.conj().real + 1, z.conj().conj().imag + 1
        return flipped + 1, *views, z.real.slice_scatter(flipped[:2], 0, 1, 3), z.mH @ z, (z.conj() * z).imag, flipped

    check_compiled(signs, complex_matrix())


def test_an_input_with_the_negative_bit():
    def uses(x):
        return x + 1, x.clone(), x[1:].t() * 2, torch.cat([x, x]), x @ x, x.sum()

    check_compiled(uses, complex_matrix(), prepare=lambda z: z.conj().imag)


def test_an_input_with_the_conjugate_bit():
    check_compiled(lambda z: (z.imag + 1, z.real * 2, z + 1, z.clone()), complex_matrix(), prepare=torch.conj)


@pytest.mark.parametrize("dtype", [torch.complex64, torch.complex128])
def test_the_conjugate_of_a_transposed_input_that_is_updated(dtype):
    def update(z):
        conjugate = z.conj()
        z.real.index_fill_(1, torch.arange(1, device=z.device), 2)
        return conjugate

    check_compiled(update, complex_matrix().to(dtype), prepare=torch.t)


def test_an_update_of_an_input_with_the_negative_bit():
    def update(x):
        before = x * 2
        x.add_(1)
        return before + x

    check_compiled(update, whole(4, 4), prepare=torch._neg_view)


def test_casts_of_ramps_and_constants_wrap_and_round():
    def casts(x):
        def ramp(dtype=None):
            return torch.arange(9, device=x.device, dtype=dtype)

        wrapped = (ramp() * 50).to(torch.int8), (ramp() - 4).to(torch.uint8), (ramp() * 2**30).int(), ramp().bool()
        narrow = ramp(torch.int8) * 50, ramp(torch.int32) * 2**30, (ramp() * 50)[x].to(torch.int8)
        rounded = (ramp() + 2048).half().long(), (ramp() + 2**24).float().long(), (x + 2**24).float().long()
        return [each + x for each in (*wrapped, *narrow, *rounded)], torch.full_like(x.float(), 0.1).half().float() * x

    check_compiled(casts, torch.arange(9).flip(0))


def test_comparisons_of_sizes():
    def compare(x):
        is_long = x.shape[0] > 3
        return x * is_long, torch.where(x > 0, x, is_long), x.masked_fill(x > 0, is_long), (x > 0) & is_long

    check_compiled(compare, whole(7), whole(3), whole(5), dynamic=True)


def test_a_comparison_of_sizes_in_a_backward_pass():
    def scale(x):
        return x * x * (x.shape[0] > 3)

    compiled = with_gradients(torch.compile(scale, fullgraph=True, dynamic=True))
    for x in whole(7), whole(3):
        assert_same(compiled(x.to(DEVICE)), with_gradients(scale)(x))


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64])
def test_roll_under_dynamic_shapes(dtype):
    def rolls(x):
        return x.roll(1, 0) + 1, x.roll((x.shape[0] // 2, -7), (0, 1)), x.roll(3), x.t().roll(-1, 1) * 2

    check_compiled(rolls, whole(5, 6, dtype=dtype), whole(9, 2, dtype=dtype), dynamic=True)


def test_a_write_to_a_view_of_a_complex_input():
    check_compiled(lambda z: z[:, ::2].diagonal().add_(1).sum(), complex_matrix())


def test_any_and_all_of_bytes_are_bytes():
    check_compiled(lambda x: (x.any(0), x.all(1), x.any()), whole(4, 4).clamp(0).to(torch.uint8))


def test_a_detached_view_of_a_complex_result():
    def program(z):
        result = z * 2
        return result, result[..., -1].detach()

    results = torch.compile(program, fullgraph=True)(complex_matrix().to(DEVICE).requires_grad_())
    assert [each.requires_grad for each in results] == [True, False]


def test_a_detached_result_beside_a_view_of_it():
    def program(x):
        result = -x
        return result[1:], result.detach()

    x = torch.ones(3, device=DEVICE, requires_grad=True)
    torch.compile(program, fullgraph=True)(x)[0].sum().backward()
    assert x.grad.tolist() == [0, -1, -1]


def test_bits_of_an_unaligned_part():
    def program(x):
        flipped = x.flip(1)
        return torch.stack([x, flipped], 1), flipped.view(torch.int32)

    check_compiled(program, whole(4, 9).long(), whole(6, 11).long(), dynamic=True)


def test_a_view_in_another_dtype_with_dimensions_of_size_one():
    def views(x):
        narrower = x.sum().view(1).expand(1, 1), x.sum(1, keepdim=True).expand(1, 3, 1), (x * 2)[:, 1:2]
        return [each.view(torch.uint8) for each in narrower], x.sum(0).expand(1, 4).view(torch.int64)

    check_compiled(views, whole(3, 4))


def test_a_view_in_another_dtype_of_what_a_transposed_input_gave():
    def views(x):
        return x.tril().view(torch.int32), (x.triu() + 1)[1:, :2].view(torch.uint8)

    check_compiled(views, whole(4, 4).short(), prepare=torch.t)


def test_an_empty_view_in_another_dtype():
    check_compiled(lambda x: x.diff().expand(2, 0)[0].view(torch.uint8), whole(1), dynamic=True)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_result_under_two_names_is_one_tensor(requires_grad):
    def program(x):
        y = x * 2
        return y, y.to(y.dtype), y.contiguous(), y.clone()

    x = torch.ones(3, device=DEVICE, requires_grad=requires_grad)
    first, cast, contiguous, copy = torch.compile(program, fullgraph=True)(x)
    assert first is cast is contiguous and first is not copy
    if requires_grad:
        (first + cast + copy).sum().backward()
        assert x.grad.tolist() == [6] * 3


def test_a_result_that_is_also_read_with_each_element_repeated():
    def program(x):
        joined = torch.cat([x[:1].cumsum(0), x[1:] + 1])
        return joined, -joined.repeat_interleave(2)

    check_compiled(program, whole(8))


def test_a_complex_result_that_needs_other_strides():
    def program(x):
        x.masked_fill_(x.contiguous() > 0, 2)
        return (x.unfold(0, 2, 2) * 3).to(torch.complex64)

    check_compiled(program, whole(6, 3), prepare=torch.t)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64, torch.float32])
def test_a_sign_compared_with_zero(dtype):
    check_compiled(lambda x: (x.sign() > 0, x.sign() < 0, x.sgn() >= 0, x.sign() == 0), torch.arange(-2, 3).to(dtype))
