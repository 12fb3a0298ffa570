"""What the examples share: their options, and reading their inputs. Bad input ends the program with one line."""

import argparse
import sys
from pathlib import Path
from typing import Any

import soundfile
import torch

import torch_metalops  # noqa: F401


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def model_parser(description: str | None, model: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default=model, help="a Hugging Face name, or a folder; default: %(default)s")
    parser.add_argument("--device", choices=["metalops", "cpu"], default="metalops", help="default: %(default)s")
    return parser


def show_device(device: str) -> None:
    if device == "metalops":
        try:
            properties = torch.metalops.get_device_properties()
        except RuntimeError as error:
            sys.exit(f"error: {error}")
        software = properties._details["kind"] == "software"
        device = properties.name + " (a software driver: it runs on the CPU, slowly)" * software
    print(f"device          {device}")


def show_fallbacks() -> None:
    print(f"fallbacks       {torch.metalops.fallback_counts() or 'none'}")


def load(kind: Any, name: str, **options: Any) -> Any:
    """A pretrained model, or its tokenizer or processor. The first use downloads it."""
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        sys.exit(f"error: cannot load {name}: {reason}")


def read_audio(path: Path, shortest: int = 1) -> tuple[torch.Tensor, int]:
    """[channels, samples], and the sample rate."""
    try:
        with path.open("rb") as file:
            samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
    except OSError as error:
        sys.exit(f"error: cannot read {path}: {error.strerror}")
    except soundfile.LibsndfileError as error:
        sys.exit(f"error: {path} is not audio that can be read: {error.error_string}")
    signal = torch.from_numpy(samples).t()
    if len(samples) < shortest:
        sys.exit(f"error: {path} has {len(samples)} samples; it needs at least {shortest}")
    if not signal.isfinite().all():
        sys.exit(f"error: {path} has samples that are NaN or infinite")
    return signal, rate
