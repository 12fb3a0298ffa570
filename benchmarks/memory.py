"""Shows whether host and device memory stay flat: over shapes that keep changing, and over training steps."""

import argparse
import itertools
import random
from collections.abc import Iterator

import psutil
import torch
import torch.nn.functional as F
from tabulate import tabulate

import torch_metalops  # noqa: F401


def changing_shapes(steps: int, longest: int) -> Iterator[None]:
    weight, lengths = torch.ones(16, 16, 8, device="metalops"), random.Random(0)
    for _ in range(steps):
        x = torch.ones(2, 16, lengths.randint(8, longest)).to("metalops")
        y = F.conv_transpose1d(F.pad(x, (3, 3), "reflect"), weight, stride=4).relu()
        total = torch.cat([y, y + 1], 1).permute(2, 0, 1).contiguous().amax().item()
        if total != 33:
            raise AssertionError(f"length {x.shape[2]} gave {total}, not 33")
        yield


def training(steps: int) -> Iterator[None]:
    """A small transformer learns to map each token t to 255 - t, from a loader that pins them."""
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
    model = torch.nn.Sequential(torch.nn.Embedding(256, 64), layer, torch.nn.Linear(64, 256)).to("metalops")
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    data = torch.utils.data.TensorDataset(torch.randint(256, (512, 32)))
    loader = torch.utils.data.DataLoader(data, batch_size=16, shuffle=True, pin_memory=True)
    losses: list[float] = []
    for (batch,) in itertools.islice(itertools.chain.from_iterable(itertools.repeat(loader)), steps):
        tokens = batch.to("metalops", non_blocking=True)
        loss = F.cross_entropy(model(tokens).flatten(0, 1), 255 - tokens.flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses[1:] = [loss.item()]
        yield
    if losses and not losses[-1] <= losses[0]:
        raise AssertionError(f"the loss went from {losses[0]} to {losses[-1]}")


def watch(name: str, work: Iterator[None], steps: int) -> None:
    table = []
    for done, _ in enumerate(work, 1):
        if done % max(steps // 5, 1) == 0:
            device = torch.metalops.memory_reserved(), torch.metalops.memory_allocated()
            table.append([done, *(size / 2**20 for size in (psutil.Process().memory_info().rss, *device))])
    print(tabulate(table, [name, "host, MiB", "reserved, MiB", "allocated, MiB"], "github", floatfmt=".1f"), end="\n\n")
    torch.metalops.empty_cache()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.memory", description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000, help="of changing shapes")
    parser.add_argument("--longest", type=int, default=20_000, help="the longest signal; each step draws a length")
    parser.add_argument("--training-steps", type=int, default=2_000)
    options = parser.parse_args()
    print(torch.metalops.get_device_name())
    watch("shapes", changing_shapes(options.steps, options.longest), options.steps)
    watch("training steps", training(options.training_steps), options.training_steps)


if __name__ == "__main__":
    main()
