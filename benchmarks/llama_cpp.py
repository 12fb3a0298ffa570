"""Packed products and a Llama of 1B, beside llama.cpp's Vulkan back end on the same files. The results are checked."""

import argparse
import contextlib
import itertools
import json
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
from tabulate import tabulate

import torch_metalops
from torch_metalops._cli.tune.timing import median_seconds
from torch_metalops._gguf import ops

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from decoding import Decoder

# Llama 3.2 1B's, with a smaller vocabulary.
_LAYERS, _WIDTH, _INNER, _HEADS, _KEY_HEADS, _VOCABULARY = 16, 2048, 8192, 32, 8, 32000
_DEPTHS, _DECODED, _PREFILLED = (128, 4096), 128, 2048
_ROWS, _COLUMNS, _HEIGHTS = 4096, 14336, (1, 4, 512)

Row = tuple[str, float, float, str]


def _run(prefix: str, program: str, *arguments: object) -> str:
    command = [*shlex.split(prefix + program), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _write_model(path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(_LAYERS)
    writer.add_context_length(8192)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_INNER)
    writer.add_head_count(_HEADS)
    writer.add_head_count_kv(_KEY_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(_VOCABULARY)
    writer.add_tokenizer_model("none")
    draws = (torch.randn(_VOCABULARY * _WIDTH, generator=torch.Generator().manual_seed(0)) / 50).half().numpy()
    keys = _WIDTH // _HEADS * _KEY_HEADS
    heights = {
        "attn_q": _WIDTH,
        "attn_k": keys,
        "attn_v": keys,
        "attn_output": _WIDTH,
        "ffn_gate": _INNER,
        "ffn_up": _INNER,
    }
    shapes = {name: (rows, _WIDTH) for name, rows in heights.items()} | {"ffn_down": (_WIDTH, _INNER)}
    writer.add_tensor("token_embd.weight", draws.reshape(_VOCABULARY, _WIDTH))
    for number, (layer, (name, (rows, columns))) in enumerate(itertools.product(range(_LAYERS), shapes.items())):
        writer.add_tensor(f"blk.{layer}.{name}.weight", draws[7 * number :][: rows * columns].reshape(rows, columns))
    for name in ("output_norm", *(f"blk.{i}.{part}_norm" for i in range(_LAYERS) for part in ("attn", "ffn"))):
        writer.add_tensor(f"{name}.weight", np.ones(_WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def model_file(prefix: str, folder: Path, kind: str) -> Path:
    if not (path := folder / f"{kind}.gguf").exists():
        folder.mkdir(parents=True, exist_ok=True)
        if kind == "F16":
            _write_model(path)
        else:
            _run(prefix, "llama-quantize", model_file(prefix, folder, "F16"), path, kind)
    return path


def blocks_of(kind: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Random codes under small scales, and the values of their first 64 rows."""
    length, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = torch.randint(256, (_ROWS, _COLUMNS // length, size), dtype=torch.uint8)
    blocks[..., 1:4:2] = 0x10
    return blocks.flatten(1).to("metalops"), torch.from_numpy(gguf.dequantize(blocks[:64].flatten(1).numpy(), kind))


def products(prefix: str) -> Iterator[Row]:
    for kind in (gguf.GGMLQuantizationType[name] for name in ("Q4_0", "Q4_K", "Q8_0")):
        name = kind.name.replace("Q", "q")
        pattern = f"type_a={name},type_b=f32,m={_ROWS},n=({'|'.join(map(str, _HEIGHTS))}),k={_COLUMNS}"
        report = _run(prefix, "test-backend-ops", "perf", "-b", "Vulkan0", "-o", "MUL_MAT", "-p", pattern)
        theirs = {int(n): float(us) for n, us in re.findall(r",n=(\d+),.*?([\d.]+) us/run", report, re.S)}
        blocks, values = blocks_of(kind)
        for height in _HEIGHTS:
            x = torch.randn(height, _COLUMNS).half()
            multiply = partial(ops.product, x.to("metalops"), blocks, kind)
            want = x.float() @ values.t()
            agrees = (multiply()[:, :64].cpu() - want).norm() < 2e-3 * want.norm()
            ours = _replayed_seconds(multiply) * 1e6
            yield (
                f"{kind.name}, {height} rows, µs",
                theirs[height],
                ours,
                f"{theirs[height] / ours:.2f}x" if agrees else "WRONG",
            )


def _replayed_seconds(multiply: Any, calls: int = 100) -> float:
    """As llama.cpp times an op: many of it in one graph. Ours share an output, so each waits for the last."""
    with torch.metalops.graph(graph := torch.metalops.Graph()):
        for _ in range(calls):
            multiply()
    return median_seconds(graph.replay, "metalops") / calls


def _decoding_rate(model: Any, decoder: Decoder, prompt: list[int]) -> tuple[float, bool]:
    """Also whether each token is the likeliest of the uncompiled model, to within rounding."""
    rates = []
    for _ in range(5):
        with contextlib.closing(decoder.tokens(prompt)) as stream:
            tokens, start = [next(stream)], time.perf_counter()
            tokens += itertools.islice(stream, _DECODED)
            rates.append(_DECODED / (time.perf_counter() - start))
    logits = model(torch.tensor([prompt + tokens[:-1]], device="metalops"), logits_to_keep=len(tokens)).logits[0].cpu()
    regret = logits.amax(1) - logits[range(len(tokens)), tokens]
    return sorted(rates)[2], bool(regret.max() < 0.1 * logits.std())


@torch.no_grad()
def model_rows(prefix: str, path: Path) -> Iterator[Row]:
    def theirs(*arguments: object) -> list[float]:
        report = _run(prefix, "llama-bench", "-m", path, "-fa", 1, "-o", "json", *arguments)
        return [float(np.median(test["samples_ts"])) for test in json.loads(report)]

    decoding, (prefill,) = (
        theirs("-p", 0, "-n", _DECODED, "-d", ",".join(map(str, _DEPTHS))),
        theirs("-p", _PREFILLED, "-n", 0),
    )
    before = torch.metalops.memory_allocated()
    model = torch_metalops.load_gguf(path)
    print(
        f"{path.stem}: {(torch.metalops.memory_allocated() - before) / path.stat().st_size:.3f} of its file", flush=True
    )
    decoder = Decoder(model, max(_DEPTHS) + 2 * _DECODED, temperature=0)
    ids, all_agree = torch.randint(_VOCABULARY, (1, max(_DEPTHS))), True
    for depth, other in zip(_DEPTHS, decoding, strict=True):
        rate, agrees = _decoding_rate(model, decoder, ids[0, :depth].tolist())
        all_agree &= agrees
        yield f"{path.stem}, decode at {depth}, tokens/s", other, rate, f"{rate / other:.2f}x" if agrees else "WRONG"
    run = partial(model, ids[:, :_PREFILLED].to("metalops"), logits_to_keep=1)
    run()
    rate = _PREFILLED / median_seconds(run, "metalops")
    yield (
        f"{path.stem}, prefill of {_PREFILLED}, tokens/s",
        prefill,
        rate,
        f"{rate / prefill:.2f}x" if all_agree else "WRONG",
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.llama_cpp", description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["Q4_K_M", "Q8_0", "F16"], help="of model; default: %(default)s")
    parser.add_argument(
        "--prefix", default="", help="put before the names of llama.cpp's programs, such as their folder"
    )
    parser.add_argument(
        "--folder", type=Path, default=Path("build/gguf"), help="for 4 GB of models; default: %(default)s"
    )
    options = parser.parse_args()
    files = [model_file(options.prefix, options.folder, kind) for kind in options.kinds]
    rows = []
    for row in itertools.chain(products(options.prefix), *(model_rows(options.prefix, file) for file in files)):
        print(*row, file=sys.stderr, flush=True)
        rows.append(row)
    print(
        torch.metalops.get_device_name(),
        tabulate(rows, ("", "llama.cpp", "metalops", "speed"), "github", floatfmt=",.1f"),
        sep="\n",
    )
    raise SystemExit(any("WRONG" in row for row in rows))


if __name__ == "__main__":
    main()
