import re
import runpy
import sys

import pytest
import soundfile
import torch

from support import ROOT

VOCODER = runpy.run_path(str(ROOT / "examples/vocoder.py"))


def vocoder(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["vocoder.py", *map(str, arguments)])
    VOCODER["main"]()


def test_vocoder_rebuilds_a_stereo_file(tmp_path, monkeypatch, capsys):
    voice = VOCODER["synthesise"](8000, 0.5)
    soundfile.write(tmp_path / "in.wav", torch.cat([voice, voice.flip(1)]).t().numpy(), 8000, "PCM_24")
    vocoder(monkeypatch, tmp_path / "in.wav", "--output", tmp_path / "out.wav", "--iterations", 8)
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
            vocoder(monkeypatch, tmp_path / f"{name}.wav")
