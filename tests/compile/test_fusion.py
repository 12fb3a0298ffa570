"""Generated kernels: their answers, and how many are launched."""

import pytest
import torch
import torch.nn.functional as F
from torch._inductor.utils import run_and_get_code

from support import DEVICE, assert_same, output_of, to_device, whole
from torch_metalops import _C


def launches(function, *args, **tolerances):
    """Checks the compiled function against the CPU, and counts its kernels."""
    compiled, moved = torch.compile(function, backend="metalops", fullgraph=True, dynamic=False), to_device(args)
    compiled(*to_device(args))  # Inductor launches kernels of its own when it first starts
    before = torch.metalops.dispatch_count()
    got = compiled(*moved)
    count = torch.metalops.dispatch_count() - before
    assert_same(got, function(*args), **tolerances)
    assert_same(moved, args, **tolerances)
    return count


@pytest.mark.parametrize("shape", [(33, 64), (33, 63)], ids=["packed", "unpacked"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_pointwise_chain_is_one_kernel(shape, dtype):
    assert (
        launches(lambda x, y: (x * 2 + y).relu().tanh(), torch.randn(shape).to(dtype), whole(shape[1], dtype=dtype))
        == 1
    )


def test_a_pad_fuses_with_what_follows():
    def block(x, y):
        return F.leaky_relu(F.pad(x, (3, 3), mode="reflect"), 0.1) + y

    assert launches(block, torch.randn(2, 3, 10), torch.randn(2, 3, 16)) == 1


def test_cat_views_and_constant_pads_fuse():
    def join(x, y):
        return F.pad(torch.cat([x.t() + 1, y[:, ::2].exp()], 1), (1, 2), value=-1.5).flip(0)

    assert launches(join, torch.randn(5, 7), torch.randn(7, 8)) == 1


@pytest.mark.parametrize("shape", [(300, 12), (5, 2051)])
def test_hand_written_norms_are_one_kernel(shape):
    def rms_norm(x, weight):
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * weight

    def softmax(x):
        weights = (x - x.amax(-1, keepdim=True)).exp()
        return weights / weights.sum(-1, keepdim=True)

    assert launches(rms_norm, torch.randn(shape), torch.randn(shape[1])) == 1
    assert launches(softmax, torch.randn(shape)) == 1


@pytest.mark.parametrize("dim", [0, 1, (0, 1)])
def test_reductions_along_any_axis(dim):
    def reductions(x):
        return x.sum(dim), x.long().amin(dim), (x > 2).any(dim), (x > -3).all(dim), x.to(torch.int8).amax(dim)

    launches(reductions, whole(701, 45), rtol=0, atol=0)


def test_integers_wrap_and_keep_all_their_bits():
    def integers(small, large):
        return (small * 100 + 7) > 0, large * 3 + torch.arange(8, device=large.device) * 2**40, ~(small > 1), large // 7

    launches(integers, whole(8, dtype=torch.int8), torch.arange(8) + 2**55)


def test_inputs_are_mutated_in_place():
    def update(x, total):
        x[1:, ::2].mul_(2)
        total += x.sum(1)
        return x - total[:, None]

    launches(update, whole(6, 40), whole(6))


def test_a_cache_is_updated_without_a_copy():
    def append(cache, position, x):
        return cache.index_copy_(1, position, x * 2).sum(2)

    assert launches(append, whole(2, 8, 16), torch.tensor([3]), whole(2, 1, 16)) == 2


@pytest.mark.parametrize("rows", [2**17 - 1, 2**17])
def test_many_adjacent_rows_are_reduced(rows):
    assert launches(lambda x: (x * 2).sum(0), whole(20, rows)) == 1


@pytest.mark.parametrize(("columns", "loads"), [(768, 1), (4096, 1), (4104, 3)])
def test_a_norm_loads_a_short_row_once_in_whole_packs(columns, loads):
    x = torch.randn(5, columns, dtype=torch.float16)
    got, [code] = run_and_get_code(torch.compile(lambda x: F.layer_norm(x, [columns])), x.to(DEVICE))
    assert_same(got, F.layer_norm(x, [columns]))
    assert code.count("fused::load<8>") == loads


def test_a_row_that_one_pass_overwrites_is_loaded_again():
    def center(x):
        x.mul_(2).sub_(x.amax(-1, keepdim=True))
        return x / (x * x + 1).sum(-1, keepdim=True)

    launches(center, whole(5, 40))


def test_a_sum_reads_what_a_product_needs_stored():
    def gradients(a, b, x):
        joined = torch.stack([a, b]).permute(1, 0, 2).reshape(-1, 16)
        return joined.sum(0), joined.t() @ x

    inputs = whole(40, 8), whole(40, 8), whole(40, 3)
    got, [code] = run_and_get_code(torch.compile(gradients), *to_device(inputs))
    assert_same(got, gradients(*inputs))
    assert sum("Input<F32> t1" in kernel for kernel in code.split("Shader(")) == 1


def test_foreach_ops_fuse():
    def step(a, b):
        torch._foreach_add_([a, b], 1.0)
        return torch._foreach_sqrt(torch._foreach_abs([a, b]))

    assert launches(step, whole(3), whole(4)) == 2


def test_inputs_need_not_be_aligned():
    compiled, x = torch.compile(lambda x: x.add_(1) * 2), whole(70, dtype=torch.float16)
    moved = x.to(DEVICE)
    for start in (0, 3):
        assert_same(compiled(moved[start : start + 64]), x[start : start + 64].add_(1) * 2)
    assert_same(moved, x)


def test_other_ops_run_eagerly():
    def mixed(x, index, scale):
        values, order = (x @ x.t()).sort(1)
        return values.cumsum(0) * scale + 1, order.argmax(0), x.index_add(0, index, x), x.view(torch.int32) >> 3

    launches(mixed, whole(4, 6), torch.tensor([0, 0, 3, 1]), 2.0)
    assert_same(
        torch.compile(lambda x, y: x * (y + 1))(torch.ones(3, device=DEVICE), torch.tensor(2.0)), torch.full((3,), 3.0)
    )


def test_a_bad_index_raises():
    def look_up(table, index):
        return table[index] + 1

    table = torch.randn(5, 8)
    assert launches(look_up, table, torch.tensor([4, -5, 0])) == 1
    with pytest.raises(IndexError, match="out of range"):
        torch.compile(look_up)(table.to(DEVICE), torch.tensor([4, 2**32, 0], device=DEVICE)).cpu()


def test_new_sizes_compile_nothing():
    def function(x):
        return F.pad(x, (1, 1)).softmax(1) / x.shape[0], x.var(0)

    compiled = torch.compile(function, dynamic=True)
    compiled(torch.ones(9, 21, device=DEVICE))
    before = _C.counters()["compilations"]
    with torch.compiler.set_stance("fail_on_recompile"):
        for x in (torch.randn(3, 700), torch.randn(130, 4)):
            assert_same(compiled(x.to(DEVICE)), function(x))
    assert _C.counters()["compilations"] == before


def test_graph_breaks():
    def branch(x):
        y = x.sin() + 1
        return y * 2 if y.sum().item() > 0 else y

    x = torch.randn(8)
    assert_same(torch.compile(branch)(x.to(DEVICE)), branch(x))


def test_random_ops_give_the_eager_numbers():
    def noisy(x):
        return F.dropout(x, 0.5) + torch.rand_like(x) + torch.randn(x.shape, device=x.device)

    x, results = torch.ones(64, device=DEVICE, requires_grad=True), []
    for function in (noisy, torch.compile(noisy)):
        torch.manual_seed(1)
        y = function(x)
        results.append((y, function(x), torch.autograd.grad(y.sum(), x)))
    assert_same(*results)


def test_importing_leaves_the_compiler_alone_and_the_cpu_still_compiles():
    code = """
        import sys
        assert "torch._inductor" not in sys.modules and "torch._dynamo" not in sys.modules
        double = torch.compile(lambda x: x @ x)
        print([double(torch.ones(20, 20, device=device)).sum().item() for device in ("metalops", "cpu")])
    """
    assert output_of(code=code).strip() == "[8000.0, 8000.0]"
