import torch
from torchao import quantization

from support import DEVICE, working_bytes


def working_bytes_and_error():
    layer, x = torch.nn.Linear(256, 256).to(DEVICE), torch.randn(1, 2, 256, device=DEVICE)
    quantization.quantize_(layer, quantization.Int8WeightOnlyConfig())
    want = x @ layer.weight.dequantize().t() + layer.bias
    with torch.no_grad():
        return working_bytes(layer, x), (layer(x) - want).abs().max().item()


def test_works():
    working, error = working_bytes_and_error()
    assert working < 256 * 256 / 4
    assert error < 1e-5


def test_is_needed(monkeypatch):
    monkeypatch.setattr("torch_metalops._patches.torchao_int8._is_plain", lambda *_: False)
    assert working_bytes_and_error()[0] >= 256 * 256 * 4
