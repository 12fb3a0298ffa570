"""Has the driver compile the kernels that models spend their time in, and prints a line of JSON for each.

Nothing is read back, so it runs where nothing executes. Arguments are regular expressions that pick cases:

    scripts/on-driver intel:dg2 .venv/bin/python tests/drivers/hot_kernels.py "attention 128"
"""

import json
import re
import sys
from functools import partial

import torch
import torch.nn.functional as F

from torch_metalops import _C
from torch_metalops._compile import products
from torch_metalops._gguf import ops


def new(*sizes, dtype=torch.float32, grad=False):
    return torch.empty(*sizes, dtype=dtype, device="metalops", requires_grad=grad)


def with_gradients(result):
    result.backward(torch.empty_like(result))


def linear(rows, inputs, outputs, dtype):
    F.linear(new(rows, inputs, dtype=dtype), new(outputs, inputs, dtype=dtype))


def convolution(dtype):
    images, filters = new(8, 128, 56, 56, dtype=dtype, grad=True), new(128, 128, 3, 3, dtype=dtype, grad=True)
    with_gradients(F.conv2d(images, filters, padding=1))


def grouped(per_group, taps, stride, layout):
    images = new(8, 128, 56, 56, dtype=torch.float16).to(memory_format=layout).requires_grad_()
    filters = new(128, per_group, taps, taps, dtype=torch.float16, grad=True)
    with_gradients(F.conv2d(images, filters, stride=stride, padding=taps // 2, groups=128 // per_group))


def attention(width, dtype):
    operands = [new(1, 16, 2048, width, dtype=dtype, grad=True) for _ in range(3)]
    with_gradients(F.scaled_dot_product_attention(*operands, is_causal=True))


def decoding(dtype):
    F.scaled_dot_product_attention(*(new(1, 16, length, 128, dtype=dtype) for length in (1, 2048, 2048)))
    operands = (new(1, *sizes, 128, dtype=dtype) for sizes in ((32, 1), (8, 16384), (8, 16384)))
    F.scaled_dot_product_attention(*operands, enable_gqa=True)


def norm(function, columns):
    for rows in (64, 8192):
        for dtype in (torch.float32, torch.bfloat16):
            parameters = [new(columns, dtype=dtype, grad=True) for _ in range(2 if function is F.layer_norm else 1)]
            with_gradients(function(new(rows, columns, dtype=dtype, grad=True), [columns], *parameters))


def recurrent(kind, batch):
    with_gradients(kind(256, 256, device="metalops")(new(2, batch, 256))[0])


def packed(block_type, rows):
    length, size = ops.BLOCK_TYPES[block_type]
    x, blocks = new(rows, 4096, dtype=torch.float16, grad=rows > 8), new(4096, 4096 // length * size, dtype=torch.uint8)
    result = ops.product(x, blocks, block_type)
    if x.requires_grad:
        with_gradients(result)


def gated():
    """As torch.compile makes it of a feed-forward layer's norm and first two products."""
    source = """
        #define FUSED
        struct Fusion {
          Output<F16> result0;
          uint64_t zero;
          void finish<let Count : uint>(uint place, uint column, float sums[Count], float twins[Count]) {
            result0.store(place, sums[0] * twins[0]);
          }
        }"""
    x, gain, blocks = new(1, 4096, dtype=torch.half), new(4096, dtype=torch.half), new(14336, 2304, dtype=torch.uint8)
    products._LINEAR(x, blocks, 12, blocks, gain, 1e-5, "import lib.memory;\n" + source, [], [1])


def cases():
    yield "packed 12 gated float16", gated
    yield "matmul int8", lambda: torch._int_mm(*(new(4096, 4096, dtype=torch.int8) for _ in range(2)))
    yield "matmul tiny", lambda: new(9999, 3, 3) @ new(9999, 3, 3)
    for block_type in ops.BLOCK_TYPES:
        for rows in (1, 4, 8, 512) if block_type in (2, 8, 12, 14) else (1,):  # Q4_0, Q8_0, Q4_K and Q6_K
            yield f"packed {block_type} by {rows} float16", partial(packed, block_type, rows)
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        name = str(dtype).removeprefix("torch.")
        yield f"matmul 4096 {name}", lambda dtype=dtype: new(4096, 4096, dtype=dtype) @ new(4096, 4096, dtype=dtype)
        for shape in ((512, 768, 3072), (1, 4096, 4096), (4, 4096, 4096), (16, 4096, 14336), (64, 4096, 14336)):
            yield f"linear {shape[0]} {name}", partial(linear, *shape, dtype)
        yield f"convolution {name}", partial(convolution, dtype)
        yield f"decoding {name}", partial(decoding, dtype)
        for width in (64, 128, 256):
            yield f"attention {width} {name}", partial(attention, width, dtype)
    for layout in (torch.contiguous_format, torch.channels_last):
        for shape in ((1, 3, 1), (1, 5, 2), (1, 7, 1), (8, 3, 1)):
            yield f"grouped {shape} {layout} float16", partial(grouped, *shape, layout)
    for columns in (1024, 32000):
        yield f"softmax {columns}", lambda columns=columns: with_gradients(new(512, columns, grad=True).softmax(-1))
    for columns in (768, 8192):
        yield f"layer_norm {columns}", partial(norm, F.layer_norm, columns)
        yield f"rms_norm {columns}", partial(norm, F.rms_norm, columns)
    for kind, batch in (torch.nn.LSTM, 1), (torch.nn.LSTM, 64), (torch.nn.GRU, 64):
        yield f"recurrent {kind.__name__} {batch}", partial(recurrent, kind, batch)
    yield "cat", lambda: torch.cat([new(64)] * 100)
    yield "nearest", lambda: F.interpolate(new(1, 64, 64, 64, dtype=torch.float16), scale_factor=2)
    yield "bilinear", lambda: with_gradients(F.interpolate(new(8, 8, 64, 64, grad=True), (99, 99), mode="bilinear"))
    yield "embedding", lambda: with_gradients(F.embedding(new(4096, dtype=torch.long), new(4, 768, grad=True)))
    yield "sum", lambda: new(4096, 4096).sum()
    yield "var", lambda: new(4096, 4096).var(0)
    yield "cumsum", lambda: new(64, 65536).cumsum(-1)
    yield "nonzero", lambda: new(512, 512, dtype=torch.bool).nonzero_static(size=99)
    for columns in (64, 1000, 65536):
        yield f"sort {columns}", lambda columns=columns: new(64, columns).sort()
        yield f"sort {columns} int64", lambda columns=columns: new(64, columns, dtype=torch.long).sort()
        yield f"topk {columns}", lambda columns=columns: new(4, columns).topk(8)
    yield "gelu", lambda: F.gelu(new(1 << 20, dtype=torch.float16))
    yield "sin", lambda: new(1 << 20).sin()
    yield "fft 400", lambda: torch.fft.irfft(torch.fft.rfft(new(512, 400)))
    for length in (1024, 7 * 11 * 13, 1 << 16):
        yield f"fft {length}", lambda length=length: torch.fft.fft(new(512, length, dtype=torch.complex64))
    for size in (4, 2048):
        yield f"cholesky {size}", lambda size=size: torch.linalg.cholesky_ex(new(size, size))
        yield f"lu {size}", lambda size=size: torch.linalg.lu_factor_ex(new(size, min(size, 128)))
        yield f"qr {size}", lambda size=size: torch.geqrf(new(size, min(size, 128)))
    yield "fft 1021", lambda: torch.fft.fft(new(512, 1021, dtype=torch.complex64))
    yield "scatter amax", lambda: new(4096).scatter_reduce_(0, new(65536, dtype=torch.long), new(65536), "amax")
    yield "index_put", lambda: new(4096, 64).index_put_((new(999, dtype=torch.long),), new(999, 64), True)
    yield "scatter_add", lambda: new(4096).scatter_add_(0, new(65536, dtype=torch.long), new(65536))


if __name__ == "__main__":
    seen = set()
    for case, run in cases():
        if any(re.search(pattern, case) for pattern in sys.argv[1:] or [""]):
            run()
            for kernel, seconds, spills, ran in sorted(set(_C.compiled_kernels()) - seen):
                print(json.dumps({"case": case, "spills": spills, "ran": ran, "seconds": seconds, "kernel": kernel}))
            seen.update(_C.compiled_kernels())
