"""Draws the README's chart as SVG: python -m benchmarks | python -m benchmarks.chart > docs/speed.svg"""

import html
import math
import re
import sys

# A label, and the row of the benchmark's table that it stands for.
_BARS = {
    "GPT-2 decode, replayed": r"replay ",
    "8 pointwise ops, compiled": r"fused .*float16",
    "Transpose": r"move \| permute_copy \(1, 0\) \(8192.*float32",
    "Softmax": r"reduce \| softmax \(8192.*float32",
    "ResNet-50": r"model \| ResNet",
    "GPT-2 decode": r"model \| GPT-2 decode",
    "HiFi-GAN": r"model \| HiFi-GAN, 625 mel frames \|",
    "GPT-2 training step": r"model \| GPT-2 training",
    "GPT-2 prefill": r"model \| GPT-2 prefill",
    "Matmul, float32": r"matmul \| linear 4096.*float32",
    "3x3 convolution, float16": r"conv2d \| 3x3 \(32, 128.*float16",
    "Attention, float16": r"attention \| causal \(4, 16, 2048",
    "Matmul, float16": r"matmul \| linear 4096.*float16",
}
_PARITY, _PER_DOUBLING, _ROW, _TOP = 350, 90, 22, 36


def _find(pattern: str, output: str) -> str:
    if not (found := re.search(pattern, output, re.MULTILINE)):
        raise SystemExit(f"error: the benchmark's output has no line that matches {pattern}")
    return found[1]


def draw(output: str) -> str:
    speeds = {label: float(_find(rf"^\| {row}.*\| ([\d.]+)x \|", output)) for label, row in _BARS.items()}
    card, height = html.escape(_find("^metalops: (.*),", output)), _TOP + _ROW * len(speeds) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" style="font: 13px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="20" font-weight="bold">Speed against CUDA eager on an {card}, on a log scale</text>',
    ]
    for row, label in enumerate(sorted(speeds, key=speeds.__getitem__, reverse=True)):
        speed, y = speeds[label], _TOP + _ROW * row
        length, colour = _PER_DOUBLING * math.log2(speed), "#2a7ab0" if speed >= 1 else "#c9662b"
        parts += [
            f'<text x="10" y="{y + 13}">{label}</text>',
            f'<rect x="{_PARITY + min(length, 0):.0f}" y="{y}" width="{abs(length):.0f}" height="17" fill="{colour}"/>',
            f'<text x="{_PARITY + max(length, 0) + 6:.0f}" y="{y + 13}">{speed:.2f}x</text>',
        ]
    return "\n".join([*parts, f'<path d="M{_PARITY} {_TOP - 4}V{height - 8}" stroke="black"/>', "</svg>"])


if __name__ == "__main__":
    print(draw(re.sub(" +", " ", sys.stdin.read())))
