import pytest
import torch
from torchao import quantization

from support import DEVICE


def relative_error():
    layer, x = torch.nn.Linear(1024, 16).to(DEVICE, torch.bfloat16), torch.randn(2, 1024).to(DEVICE, torch.bfloat16)
    want = layer(x)
    config = quantization.Int4WeightOnlyConfig(group_size=32, int4_packing_format="tile_packed_to_4d")
    quantization.quantize_(layer, config)
    return ((layer(x) - want).norm() / want.norm()).item()


def test_works():
    assert relative_error() < 0.12  # steps of a fifteenth of the range leave about 0.07


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA's own GPU answers the question")
def test_is_needed(unpatch):
    unpatch(quantization.Int4TilePackedTo4dTensor, "from_hp")
    with pytest.raises((AssertionError, RuntimeError), match=r"CUDA|NVIDIA"):
        relative_error()
