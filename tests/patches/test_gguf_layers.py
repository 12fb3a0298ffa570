import pytest
import torch
import torch.nn.functional as F
from transformers.integrations.gguf import utils

from support import DEVICE, assert_same, working_bytes
from support.blocks import TYPES, random_blocks
from torch_metalops._patches import gguf_layers


@pytest.fixture(autouse=True)
def patched_without_hub(monkeypatch):
    monkeypatch.setattr("transformers.integrations.gguf.kernels._gguf_kernel", False)
    assert gguf_layers.apply()


def linear():
    layer = utils.GgufLinear(64, 512, int(TYPES.Q4_0))
    layer.weight.data, values = random_blocks(TYPES.Q4_0, 512, 64)
    return layer, values


def test_works():
    (layer, values), x = linear(), torch.randn(9, 64)
    torch.testing.assert_close(layer(x), x @ values.t())
    assert_same(layer.to(DEVICE)(x.to(DEVICE)), x @ values.t(), rtol=1e-4, atol=1e-4)
    assert working_bytes(layer, x) < values.nbytes / 4


def test_experts():
    experts, x = utils.GgufExperts(3, 32, 32, int(TYPES.Q4_0), int(TYPES.Q8_0), F.relu), torch.randn(2, 32) / 8
    experts.gate_up_proj.data, gate_up = random_blocks(TYPES.Q4_0, 3, 64, 32)
    experts.down_proj.data, down = random_blocks(TYPES.Q8_0, 3, 32, 32)
    ids, shares = torch.tensor([[2, 0], [1, 2]]), torch.rand(2, 2)
    gate, up = torch.einsum("tenk,tk->ten", gate_up[ids], x).chunk(2, -1)
    want = torch.einsum("tenk,tek,te->tn", down[ids], gate.relu() * up, shares)
    assert_same(experts.to(DEVICE)(*(each.to(DEVICE) for each in (x, ids, shares))), want, rtol=1e-4, atol=1e-4)


def test_is_needed(unpatch):
    unpatch(utils, "mul_mat_vec")
    with pytest.raises(AttributeError, match="mul_mat_vec"):
        linear()[0].to(DEVICE)(torch.ones(1, 64, device=DEVICE))
