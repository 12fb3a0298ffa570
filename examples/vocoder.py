"""Griffin-Lim vocoder: rebuilds audio from its magnitude spectrogram, on the GPU."""

import argparse
import math
import sys
import time
from pathlib import Path

import soundfile
import torch
import torch.nn.functional as F
from torch import nn

from common import read_audio, show_device, show_fallbacks


class GriffinLim(nn.Module):
    """Finds phases for a magnitude spectrogram by going back and forth between it and a signal.

    A spectrum is [batch, 2 * bins, frames]: the real parts, then the imaginary ones.
    """

    analysis: torch.Tensor
    synthesis: torch.Tensor
    window_power: torch.Tensor

    def __init__(self, size: int = 1024, hop: int = 256, iterations: int = 32, momentum: float = 0.9) -> None:
        super().__init__()
        self.size, self.hop, self.iterations, self.momentum = size, hop, iterations, momentum
        window = torch.hann_window(size, dtype=torch.float64)
        bins = torch.arange(size // 2 + 1, dtype=torch.float64)[:, None]
        angles = 2 * math.pi / size * bins * torch.arange(size)
        waves = torch.cat([angles.cos(), -angles.sin()]) * window
        # Each bin between 0 and the Nyquist frequency stands for its mirror image too.
        counts = torch.where(bins % (size // 2) == 0, 1, 2).repeat(2, 1)
        self.register_buffer("analysis", waves.float())
        self.register_buffer("synthesis", (waves * counts / size).float()[:, None])
        self.register_buffer("window_power", window.square().float()[None, None])

    def spectrum(self, signal: torch.Tensor) -> torch.Tensor:
        padded = F.pad(signal[:, None], (self.size // 2, self.size // 2), mode="reflect")
        return self.analysis @ padded[:, 0].unfold(1, self.size, self.hop).mT

    def magnitude(self, signal: torch.Tensor) -> torch.Tensor:
        return torch.hypot(*self.spectrum(signal).chunk(2, dim=1))

    def forward(self, magnitude: torch.Tensor, length: int) -> torch.Tensor:
        def overlap_add(frames: torch.Tensor, shapes: torch.Tensor) -> torch.Tensor:
            return F.conv_transpose1d(frames, shapes, stride=self.hop)[:, 0, self.size // 2 :][:, :length]

        envelope = overlap_add(torch.ones_like(magnitude[:1, :1]), self.window_power).clamp(min=1e-8)

        def signal_with(phase: torch.Tensor) -> torch.Tensor:
            return (
                overlap_add(torch.cat([magnitude * phase.cos(), magnitude * phase.sin()], 1), self.synthesis) / envelope
            )

        signal = signal_with(torch.zeros_like(magnitude))
        previous = None
        for _ in range(self.iterations):
            spectrum = self.spectrum(signal)
            ahead = spectrum if previous is None else spectrum + self.momentum * (spectrum - previous)
            real, imaginary = ahead.chunk(2, dim=1)
            signal, previous = signal_with(torch.atan2(imaginary, real)), spectrum
        return signal


def synthesise(rate: int, seconds: float = 2) -> torch.Tensor:
    """A sung vowel: a gliding pitch with vibrato, whose harmonics pass two formants."""
    t = torch.arange(int(rate * seconds), dtype=torch.float64) / rate
    pitch = 140 + 30 * t + 4 * torch.sin(2 * math.pi * 5 * t)
    harmonics = torch.arange(1, 25)[:, None]
    loudness = sum(1 / (1 + ((harmonics * pitch - formant) / 150) ** 2) for formant in (700, 1200))
    voice = (loudness * torch.sin(2 * math.pi * harmonics * pitch.cumsum(0) / rate)).sum(0) * torch.sin(
        math.pi * t / seconds
    )
    return (0.5 * voice / voice.abs().max()).float()[None]


def rebuild(vocoder: GriffinLim, magnitude: torch.Tensor, length: int, device: str) -> tuple[torch.Tensor, float]:
    """The signal, and the seconds that it took, transfers of the data included."""
    vocoder.to(device)
    start = time.perf_counter()
    signal = vocoder(magnitude.to(device), length).cpu()
    return signal, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", type=Path, help="a WAV file; default: a synthesised vowel")
    parser.add_argument("--output", type=Path, default=Path("vocoder.wav"), help="default: %(default)s")
    parser.add_argument("--iterations", type=int, default=32, help="default: %(default)s")
    options = parser.parse_args()
    if options.iterations < 0:
        parser.error("--iterations cannot be negative")
    if options.input and options.input.resolve() == options.output.resolve():
        parser.error("the output would overwrite the input; choose another with --output")

    vocoder = GriffinLim(iterations=options.iterations)
    original, rate = read_audio(options.input, vocoder.size) if options.input else (synthesise(16000), 16000)
    magnitude, length = vocoder.magnitude(original), original.shape[1]
    show_device("metalops")
    print(f"audio           {length / rate:.1f} s at {rate} Hz, {options.iterations} iterations")

    _, warm_up = rebuild(GriffinLim(iterations=2), magnitude, length, "metalops")
    ours, our_seconds = rebuild(vocoder, magnitude, length, "metalops")
    theirs, cpu_seconds = rebuild(vocoder, magnitude, length, "cpu")
    errors = [(vocoder.magnitude(s) - magnitude).norm() / magnitude.norm().clamp(min=1e-30) for s in (ours, theirs)]
    print(f"time            {our_seconds * 1e3:.1f} ms (CPU {cpu_seconds * 1e3:.1f} ms); warm-up {warm_up:.1f} s")
    print(f"spectral error  {errors[0]:.4f} (CPU {errors[1]:.4f})")
    show_fallbacks()
    try:
        with options.output.open("wb") as file:
            soundfile.write(file, ours.clamp(-1, 1).t().numpy(), rate, format="WAV")
    except OSError as error:
        sys.exit(f"error: cannot write {options.output}: {error.strerror}")
    print(f"wrote           {options.output}")


if __name__ == "__main__":
    main()
