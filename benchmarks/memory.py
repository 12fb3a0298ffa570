"""Shows whether host and device memory stay flat over many steps whose shapes keep changing."""

import argparse
import random

import psutil
import torch
import torch.nn.functional as F
from tabulate import tabulate

import torch_metalops  # noqa: F401


def step(length: int, weight: torch.Tensor) -> None:
    x = torch.ones(2, 16, length).to("metalops")
    y = F.conv_transpose1d(F.pad(x, (3, 3), "reflect"), weight, stride=4).relu()
    total = torch.cat([y, y + 1], 1).permute(2, 0, 1).contiguous().amax().item()
    if total != 33:
        raise AssertionError(f"length {length} gave {total}, not 33")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.memory", description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--longest", type=int, default=20_000, help="the longest signal; each step draws a length")
    options = parser.parse_args()
    weight, lengths = torch.ones(16, 16, 8, device="metalops"), random.Random(0)
    table = []
    for done in range(1, options.steps + 1):
        step(lengths.randint(8, options.longest), weight)
        if done % max(options.steps // 5, 1) == 0:
            sizes = (
                psutil.Process().memory_info().rss,
                torch.metalops.memory_reserved(),
                torch.metalops.memory_allocated(),
            )
            table.append([done, *(size / 2**20 for size in sizes)])
    print(torch.metalops.get_device_name())
    print(tabulate(table, ["steps", "host, MiB", "reserved, MiB", "allocated, MiB"], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
