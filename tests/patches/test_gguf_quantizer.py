import gguf
import pytest
import torch
import transformers
from transformers.quantizers.quantizer_gguf import GgufHfQuantizer

from support import DEVICE
from support.blocks import TYPES, random_blocks


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An LFM2 of one attention layer, which is an architecture that transformers can keep packed."""
    writer = gguf.GGUFWriter((folder := tmp_path_factory.mktemp("lfm2")) / "model.gguf", "lfm2")
    sizes = {"block_count": 1, "context_length": 64, "embedding_length": 64, "feed_forward_length": 96, "head_count": 2}
    others = {"head_count_kv": [2], "layer_norm_rms_eps": 1e-5, "shortconv_l_cache": 3, "rope_freq_base": 1e4}
    for key, value in (sizes | others | {"token_list": [f"t{i}" for i in range(80)]}).items():
        getattr(writer, f"add_{key}")(value)
    matrices = {f"blk.0.attn_{name}": (64, 64) for name in ("q", "k", "v", "output")}
    matrices |= {"blk.0.ffn_gate": (96, 64), "blk.0.ffn_up": (96, 64), "blk.0.ffn_down": (64, 96)}
    for name, shape in (matrices | {"token_embd": (80, 64)}).items():
        writer.add_tensor(f"{name}.weight", random_blocks(TYPES.Q4_0, *shape)[0].numpy(), raw_dtype=TYPES.Q4_0)
    for name in ("token_embd", "blk.0.attn", "blk.0.ffn", "blk.0.attn_q", "blk.0.attn_k"):
        writer.add_tensor(f"{name}_norm.weight", torch.full((32 if name[-2] == "_" else 64,), 0.1).numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return folder


@pytest.fixture(autouse=True)
def no_hub(monkeypatch):
    monkeypatch.setattr("transformers.integrations.gguf.kernels._gguf_kernel", False)


def load(folder, device):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, gguf_file="model.gguf", device_map=device)


def is_packed(model):
    return all(weight.dtype == torch.uint8 for weight in model.parameters() if weight.dim() == 2)


def test_works(folder):
    ours, widened = load(folder, DEVICE), load(folder, "cpu")
    assert is_packed(ours) and not is_packed(widened)
    for ids in (torch.arange(3)[None], torch.arange(20)[None]):
        torch.testing.assert_close(ours(ids.to(DEVICE)).logits.cpu(), widened(ids).logits, rtol=1e-4, atol=1e-4)


def test_is_needed(folder, unpatch):
    unpatch(GgufHfQuantizer, "validate_environment")
    assert not is_packed(load(folder, DEVICE))
