"""What needs no download. tests/pretrained has the rest."""

import math
import re
import sys

import pytest
import soundfile
import torch
from PIL import Image

import classify
import finetune
import generate
import transcribe
import vocoder


def run(example, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["example", *map(str, arguments)])
    example.main()


def test_vocoder_rebuilds_a_stereo_file(tmp_path, monkeypatch, capsys):
    voice = vocoder.synthesise(8000, 0.5)
    soundfile.write(tmp_path / "in.wav", torch.cat([voice, voice.flip(1)]).t().numpy(), 8000, "PCM_24")
    run(vocoder, monkeypatch, tmp_path / "in.wav", "--output", tmp_path / "out.wav", "--iterations", 8)
    shown = capsys.readouterr().out
    ours, cpus = map(float, re.search(r"spectral error +(\S+) \(CPU (\S+)\)", shown).groups())
    assert ours == pytest.approx(cpus, abs=0.02) and ours < 0.25
    assert "fallbacks       none" in shown
    written = soundfile.info(tmp_path / "out.wav")
    assert (written.frames, written.channels, written.samplerate) == (4000, 2, 8000)


def test_vocoder_explains_bad_input(tmp_path, monkeypatch):
    (tmp_path / "text.wav").write_text("hello")
    soundfile.write(tmp_path / "short.wav", [0.0] * 10, 8000)
    for name, message in (("missing", "No such file"), ("text", "is not audio"), ("short", "has 10 samples")):
        with pytest.raises(SystemExit, match=message):
            run(vocoder, monkeypatch, tmp_path / f"{name}.wav")


@pytest.mark.parametrize(
    ("example", "content", "message"),
    [
        *((example, None, "No such file") for example in (classify, finetune, transcribe)),
        (transcribe, b"hello", "is not audio"),
        (classify, b"hello", "is not an image"),
        (classify, b"P6 8 8 255 short", "truncated"),
        (finetune, b"\xff\xfe", "is not UTF-8"),
        (finetune, b"good\tfine\n\nno tab", "line 3"),
        (finetune, b"good\tfine\n", "two different labels"),
    ],
)
def test_bad_files_are_explained(example, content, message, tmp_path, monkeypatch):
    if content:
        (tmp_path / "input").write_bytes(content)
    with pytest.raises(SystemExit, match=message):
        run(example, monkeypatch, tmp_path / "input")


def test_a_folder_without_a_model_is_explained(tmp_path, monkeypatch):
    with pytest.raises(SystemExit, match="cannot load"):
        run(generate, monkeypatch, "--model", tmp_path)


def test_deep_images_are_scaled(tmp_path):
    Image.new("I;16", (2, 2), 0x8000).save(tmp_path / "grey.png")
    assert classify.read_image(tmp_path / "grey.png").getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_resampling_keeps_a_tone(rate):
    def tone(rate):
        return torch.sin(2 * math.pi * 440 * torch.arange(rate, dtype=torch.float64) / rate)

    torch.testing.assert_close(transcribe.resample(tone(rate), rate, 16000), tone(16000))
