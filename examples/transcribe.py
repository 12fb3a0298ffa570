"""Speech to text with Whisper, on the GPU. The audio may have any length, sample rate and number of channels."""

import sys
import time
from pathlib import Path

import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from common import load, model_parser, read_audio, show_device, show_fallbacks

MODEL = "openai/whisper-tiny"


def resample(signal: torch.Tensor, rate: int, new_rate: int) -> torch.Tensor:
    """Cuts the spectrum off at the new Nyquist frequency, or extends it with zeros."""
    if rate == new_rate:
        return signal
    length = max(round(len(signal) * new_rate / rate), 1)
    resampled: torch.Tensor = torch.fft.irfft(torch.fft.rfft(signal, norm="forward"), length, norm="forward")
    return resampled


def main() -> None:
    parser = model_parser(__doc__, MODEL)
    parser.add_argument("input", type=Path, help="a WAV, FLAC, Ogg or MP3 file")
    parser.add_argument("--language", help="such as en or french; default: detect it")
    options = parser.parse_args()

    channels, rate = read_audio(options.input)
    show_device(options.device)
    print(f"audio           {channels.shape[1] / rate:.1f} s at {rate} Hz")
    processor = load(WhisperProcessor, options.model)
    model = load(WhisperForConditionalGeneration, options.model, dtype=torch.float32).to(options.device)
    extractor = processor.feature_extractor
    signal = resample(channels.mean(0), rate, extractor.sampling_rate)
    # Whisper hears 30 s at a time. Shorter audio is padded; in longer audio, timestamps say where to go on from.
    long = len(signal) > extractor.n_samples
    inputs = extractor(
        signal.numpy(),
        sampling_rate=extractor.sampling_rate,
        padding="longest" if long else "max_length",
        truncation=False,
        return_attention_mask=True,
        return_tensors="pt",
    )

    start = time.perf_counter()
    try:
        tokens = model.generate(**inputs.to(options.device), language=options.language, return_timestamps=long)
    except ValueError as error:  # a language that the model doesn't know
        sys.exit(f"error: {error}")
    print(f"text            {processor.decode(tokens[0].tolist(), skip_special_tokens=True).strip()}")
    print(f"time            {time.perf_counter() - start:.1f} s, warm-up included")
    show_fallbacks()


if __name__ == "__main__":
    main()
