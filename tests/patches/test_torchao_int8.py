import torch
from torchao import quantization

from support import DEVICE


def working_bytes_and_error():
    layer, x = torch.nn.Linear(256, 256).to(DEVICE), torch.randn(1, 2, 256, device=DEVICE)
    quantization.quantize_(layer, quantization.Int8WeightOnlyConfig())
    want = x @ layer.weight.dequantize().t() + layer.bias
    torch.metalops.reset_peak_memory_stats()
    before = torch.metalops.memory_allocated()
    with torch.no_grad():
        got = layer(x)
    return torch.metalops.max_memory_allocated() - before, (got - want).abs().max().item()


def test_works():
    working, error = working_bytes_and_error()
    assert working < 256 * 256 / 4
    assert error < 1e-5


def test_is_needed(monkeypatch):
    monkeypatch.setattr("torch_metalops._patches.torchao_int8._is_plain", lambda *_: False)
    assert working_bytes_and_error()[0] >= 256 * 256 * 4
