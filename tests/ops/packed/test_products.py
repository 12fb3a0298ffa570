"""PyTorch's products of quantised weights and of experts. The numbers are whole, so the results are exact."""

import pytest
import torch

from support import DEVICE, check_exact, whole, working_bytes
from support.gradients import with_gradients

HEIGHTS = pytest.mark.parametrize("height", [1, 20])


@HEIGHTS
@pytest.mark.parametrize(("dtype", "columns"), [(torch.float32, 77), (torch.bfloat16, 64)])
def test_int8_weights(height, dtype, columns):
    x, weight, scales = (
        whole(height, columns, dtype=dtype),
        torch.randint(-128, 128, (37, columns)),
        whole(37, dtype=dtype),
    )
    got = torch._weight_int8pack_mm(x.to(DEVICE), weight.to(DEVICE, torch.int8), scales.to(DEVICE))
    assert got.cpu().equal((x.float() @ weight.float().t() * scales).to(dtype))


def test_no_weight_is_widened():
    weight, x = torch.ones(256, 256, dtype=torch.int8), torch.ones(1, 256)
    assert working_bytes(torch._weight_int8pack_mm, x, weight, x[0]) < weight.numel() / 8
    assert working_bytes(lambda a, b: torch._int_mm(a, b.t()), weight[:5], weight) < weight.numel() / 8


@pytest.mark.parametrize(
    ("height", "inner_tiles", "dtype"), [(1, 8, torch.bfloat16), (20, 2, torch.float32), (20, 4, torch.float16)]
)
def test_int4_weights(height, inner_tiles, dtype):
    x, codes, scales = whole(height, 256, limit=1), torch.randint(16, (24, 256), dtype=torch.uint8), whole(4, 24, 2)
    tiles = torch._convert_weight_to_int4pack((codes[:, ::2] << 4 | codes[:, 1::2]).to(DEVICE), inner_tiles)
    assert tiles.shape == (3, 16 // inner_tiles, 32, inner_tiles // 2)
    assert torch._convert_weight_to_int4pack(codes.int().to(DEVICE), inner_tiles).equal(tiles)
    step, zero = scales.permute(2, 1, 0).repeat_interleave(64, 2)
    got = torch._weight_int4pack_mm(x.to(DEVICE, dtype), tiles, 64, scales.to(DEVICE, dtype))
    assert got.cpu().equal((x @ ((codes - 8.0) * step + zero).t()).to(dtype))


@HEIGHTS
def test_float8(height):
    a, b = whole(height, 48).to(torch.float8_e4m3fn), whole(32, 48).to(torch.float8_e5m2).t()
    by_row, by_column, bias = whole(height, 1), whole(1, 32), whole(32)
    got = torch._scaled_mm(*(t.to(DEVICE) for t in (a, b, by_row, by_column, bias)), out_dtype=torch.float32)
    assert got.cpu().equal(a.float() @ b.float() * by_row * by_column + bias)


@pytest.mark.parametrize("dtype", [None, torch.float8_e4m3fn, torch.float32])
def test_a_result_is_scaled_as_on_the_cpu(dtype):
    a, scale = whole(16, 16).to(torch.float8_e4m3fn), torch.tensor(2.0)
    check_exact(lambda a, s: torch._scaled_mm(a, a.t(), s, s / 8, None, s * 2, dtype).float(), a, scale)


@pytest.mark.parametrize("transposed", [False, True])
def test_grouped_rows_and_their_gradients(transposed):
    ends = torch.tensor([4, 4, 44, 48], dtype=torch.int32)
    experts = whole(4, 16, 40).mT if transposed else whole(4, 40, 16)
    check_exact(with_gradients(torch._grouped_mm), whole(48, 40), experts, ends)


def test_grouped_columns_and_batches():
    ends = torch.tensor([8, 8, 24], dtype=torch.int32)
    check_exact(torch._grouped_mm, whole(3, 5, 16).bfloat16(), whole(16, 24).bfloat16(), ends)
    check_exact(torch._grouped_mm, whole(3, 5, 16), whole(3, 16, 8))


def test_a_grouped_product_reads_its_offsets_at_each_replay():
    x, experts, ends = whole(16, 32), whole(2, 32, 16), torch.tensor([3, 16], dtype=torch.int32, device=DEVICE)
    operands = x.to(DEVICE), experts.to(DEVICE)
    with torch.metalops.graph(graph := torch.metalops.Graph()):
        result = torch._grouped_mm(*operands, ends)
    ends[0] = 9
    graph.replay()
    assert result.cpu().equal(torch.cat([x[:9] @ experts[0], x[9:] @ experts[1]]))
