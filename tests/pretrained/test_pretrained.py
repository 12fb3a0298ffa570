"""The examples on their real weights, against the CPU. `make test-pretrained` runs these."""

import re
import sys
from pathlib import Path

import pytest
import soundfile
import torch
from PIL import Image
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

import classify
import finetune
import generate
import transcribe
from support import DEVICE

# LibriVox readings of "Sense and Sensibility", from Debian's pocketsphinx-testdata.
READINGS = Path("/usr/share/pocketsphinx/test/data/librivox")


@pytest.fixture
def on_both(monkeypatch, capsys):
    """What an example prints on the device and on the CPU, without the lines that must differ."""

    def run(example, *arguments):
        for device in (DEVICE, "cpu"):
            monkeypatch.setattr(sys, "argv", ["example", *map(str, arguments), "--device", device])
            example.main()
            shown = capsys.readouterr().out
            assert "fallbacks       none" in shown
            yield re.sub(r"(?m)^(device|time) .*\n", "", shown)

    return run


def numbers(pattern, shown):
    return [float(number) for number in re.findall(pattern, shown)]


def test_float32_gives_the_cpus_greedy_tokens():
    chat = [{"role": "user", "content": "Why is the sky blue?"}]
    inputs = AutoTokenizer.from_pretrained(generate.MODEL).apply_chat_template(
        chat, add_generation_prompt=True, return_tensors="pt"
    )
    model = AutoModelForCausalLM.from_pretrained(generate.MODEL, dtype=torch.float32)
    theirs, ours = (
        model.to(device).generate(**inputs.to(device), min_new_tokens=16, max_new_tokens=16, do_sample=False)
        for device in ("cpu", DEVICE)
    )
    assert ours.device.type == DEVICE and ours.tolist() == theirs.tolist()


def test_generate(on_both):
    ours, theirs = on_both(generate, "What is the capital of France?", "--tokens", 8)
    assert ours == theirs and "Paris" in ours


def test_transcribe(on_both):
    ours, theirs = on_both(transcribe, READINGS / "sense_and_sensibility_01_austen_64kb-0880.wav")
    assert ours == theirs and "young man" in ours


def test_transcribe_long_stereo_audio_at_another_rate(on_both, tmp_path):
    parts = [torch.from_numpy(soundfile.read(path)[0]) for path in sorted(READINGS.glob("*.wav"))]
    speech = torch.cat([torch.cat([part, torch.zeros(32000)]) for part in parts]).repeat_interleave(3)
    assert len(speech) > 33 * 48000
    soundfile.write(tmp_path / "long.flac", torch.stack([torch.zeros_like(speech), speech], 1).numpy(), 48000)
    ours, theirs = on_both(transcribe, tmp_path / "long.flac", "--language", "en")
    assert ours == theirs and "leisure to consider" in ours and "himself" in ours


def test_classify(on_both, tmp_path):
    Image.effect_mandelbrot((320, 240), (-2, -1, 1, 1), 50).save(tmp_path / "fractal.png")
    ours, theirs = on_both(classify, tmp_path / "fractal.png")
    assert re.findall("%.*", ours) == re.findall("%.*", theirs)
    chances = numbers(r"(\S+)%", ours)
    assert len(chances) == 3 and chances == pytest.approx(numbers(r"(\S+)%", theirs), abs=0.011)


def test_finetune(on_both, tmp_path):
    runs = on_both(finetune, "--steps", 5, "--output", tmp_path)
    first, last = numbers(r"(\S+) at ", next(runs))
    assert AutoModelForSequenceClassification.from_pretrained(tmp_path).config.id2label == {0: "bad", 1: "good"}
    assert last < first - 0.02
    assert [first, last] == pytest.approx(numbers(r"(\S+) at ", next(runs)), abs=1.1e-4)
