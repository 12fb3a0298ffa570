"""Draws the README's chart as SVG: python -m benchmarks | python -m benchmarks.chart > docs/speed.svg"""

import html
import math
import re
import sys

# The chart has every model of the zoo, and so many of the slowest and of the fastest rows of the wide sweep.
_OPS_AT_EACH_END = 6
_PARITY, _PER_DOUBLING, _LONGEST, _ROW = 420, 70, 200, 20


def _speeds(group: str, output: str) -> list[tuple[float, str]]:
    """The fastest first."""
    rows = re.findall(rf"^\| {group} \| (.*?) \| (\w+) \|.*\| ([\d.]+x|WRONG) \|", output, re.MULTILINE)
    if not rows or any(speed == "WRONG" for *_, speed in rows):
        raise SystemExit(f"error: the benchmark's output has no {group} rows, or a wrong one")
    return sorted(((float(speed[:-1]), f"{name}, {dtype}") for name, dtype, speed in rows), reverse=True)


def _bar(speed: float, label: str, y: int) -> str:
    length, colour = min(_PER_DOUBLING * math.log2(speed), _LONGEST), "#2a7ab0" if speed >= 1 else "#c9662b"
    return (
        f'<text x="10" y="{y + 12}">{html.escape(label)}</text>'
        f'<rect x="{_PARITY + min(length, 0):.0f}" y="{y}" width="{abs(length):.0f}" height="15" fill="{colour}"/>'
        f'<text x="{_PARITY + max(length, 0) + 6:.0f}" y="{y + 12}">{speed:.2f}x</text>'
    )


def draw(output: str) -> str:
    ops, card = _speeds("wide", output), html.escape(re.findall("^metalops: (.*),", output, re.MULTILINE)[0])
    sections = {
        f"Models: speed against CUDA eager on an {card}, on a log scale": _speeds("zoo", output),
        f"The fastest and the slowest of {len(ops)} ops": ops[:_OPS_AT_EACH_END] + ops[-_OPS_AT_EACH_END:],
    }
    parts, y = [], 8
    for title, bars in sections.items():
        parts.append(f'<text x="10" y="{y + 12}" font-weight="bold">{title}</text>')
        parts += [_bar(*bar, y + _ROW * row) for row, bar in enumerate(bars, 1)]
        parts.append(f'<path d="M{_PARITY} {y + _ROW - 2}v{_ROW * len(bars)}" stroke="black"/>')
        y += _ROW * (len(bars) + 1) + 8
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{y}" style="font: 13px sans-serif">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(draw(re.sub(" +", " ", sys.stdin.read())))
